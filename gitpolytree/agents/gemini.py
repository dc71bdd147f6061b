"""Gemini CLI. It takes MCP servers only from the settings of its user, project or machine."""

import os

from gitpolytree.agents.base import Agent, Extras, Scene


def _extras(scene: Scene) -> Extras:
    folder = scene.generated("gemini")
    generated = {os.path.join(folder, "GEMINI.md"): scene.brief}
    # The flag splits its value on commas, which a relative path seldom has.
    paths = [*(member.path for member in scene.siblings), folder]
    args = [
        f"--include-directories={os.path.relpath(p, scene.host.path) if ',' in p else p}"
        for p in paths
    ]
    return Extras(args, {}, generated)


GEMINI = Agent(
    "gemini",
    ("gemini",),
    prompt=("--prompt-interactive={prompt}",),
    resume=("--resume", "latest"),
    extras=_extras,
    host_reads=("GEMINI.md",),
    sibling_reads=("GEMINI.md",),
    login_files=(
        ".gemini/oauth_creds.json",
        ".gemini/google_accounts.json",
        ".gemini/gemini-credentials.json",
    ),
    login_env=("GEMINI_API_KEY", "GOOGLE_API_KEY", "GOOGLE_GEMINI_", "GOOGLE_CLOUD_PROJECT"),
)
