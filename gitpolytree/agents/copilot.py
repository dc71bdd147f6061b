"""Copilot CLI."""

import json
import os

from gitpolytree.agents import sibling_code
from gitpolytree.agents.base import Agent, Extras, Scene

_FOLDERS = "COPILOT_CUSTOM_INSTRUCTIONS_DIRS"


def _extras(scene: Scene) -> Extras:
    folder = scene.generated("copilot")
    generated = {os.path.join(folder, "poly.instructions.md"): scene.brief}
    args = []
    if scene.servers:
        path = scene.generated("copilot-servers.json")
        generated[path] = json.dumps(sibling_code.standard_config(scene, generated), indent=2)
        args = ["--additional-mcp-config", f"@{path}"]
    own = [f for f in os.environ.get(_FOLDERS, "").split(",") if f and "/.poly/" not in f]
    return Extras(args, {_FOLDERS: ",".join([*own, folder])}, generated)


COPILOT = Agent(
    "copilot",
    ("copilot",),
    attach=("--add-dir={dir}",),
    prompt=("--interactive={prompt}",),
    resume=("--continue",),
    extras=_extras,
    host_reads=("AGENTS.md", "CLAUDE.md", "GEMINI.md"),
    runs=("servers",),
    login_files=(".copilot/config.json",),
    login_env=("COPILOT_GITHUB_TOKEN", "COPILOT_PROVIDER_", "COPILOT_MODEL", "COPILOT_OFFLINE"),
    home_variable=("COPILOT_HOME", ".copilot"),
)
