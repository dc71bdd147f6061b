"""Gemini CLI."""

import json
import os

from gitpolytree.agents import sibling_code
from gitpolytree.agents.base import Agent, Extras, Scene

_DEFAULTS = "GEMINI_CLI_SYSTEM_DEFAULTS_PATH"
_OWN_DEFAULTS = (
    "/etc/gemini-cli/system-defaults.json",
    "/Library/Application Support/GeminiCli/system-defaults.json",
)


def _extras(scene: Scene) -> Extras:
    folder = scene.generated("gemini")
    generated = {os.path.join(folder, "GEMINI.md"): scene.brief}
    # The flag splits its value on commas, which a relative path seldom has.
    paths = [*(member.path for member in scene.siblings), folder]
    args = [
        f"--include-directories={os.path.relpath(p, scene.host.path) if ',' in p else p}"
        for p in paths
    ]
    # Servers go in by its lowest layer of settings, unless an administrator is using that.
    if not scene.servers or _DEFAULTS in os.environ or any(map(os.path.exists, _OWN_DEFAULTS)):
        return Extras(args, {}, generated, skipped=(*scene.servers,))
    path = scene.generated("gemini-settings.json")
    generated[path] = json.dumps(sibling_code.standard_config(scene, generated), indent=2)
    return Extras(args, {_DEFAULTS: path}, generated)


GEMINI = Agent(
    "gemini",
    ("gemini",),
    prompt=("--prompt-interactive={prompt}",),
    resume=("--resume", "latest"),
    extras=_extras,
    host_reads=("GEMINI.md",),
    sibling_reads=("GEMINI.md",),
    runs=("servers",),
    login_files=(
        ".gemini/oauth_creds.json",
        ".gemini/google_accounts.json",
        ".gemini/gemini-credentials.json",
    ),
    login_env=("GEMINI_API_KEY", "GOOGLE_API_KEY", "GOOGLE_GEMINI_", "GOOGLE_CLOUD_PROJECT"),
)
