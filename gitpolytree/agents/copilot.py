"""Copilot CLI."""

import os

from gitpolytree.agents import sibling_scripts
from gitpolytree.agents.base import Additions, Agent, AgentInput, Login
from gitpolytree.sets.paths import PRIVATE

_INSTRUCTION_FOLDERS = "COPILOT_CUSTOM_INSTRUCTIONS_DIRS"


def _additions(given: AgentInput) -> Additions:
    folder = given.generated_path("copilot")
    brief_path = os.path.join(folder, "poly.instructions.md")
    contents = {brief_path: given.brief, **sibling_scripts.server_scripts(given)}

    args = []
    if given.servers:
        path = given.generated_path("copilot-servers.json")
        contents[path] = sibling_scripts.mcp_json(given)
        args = ["--additional-mcp-config", f"@{path}"]

    env = {_INSTRUCTION_FOLDERS: ",".join([*_users_instruction_folders(), folder])}
    return Additions(brief_path, contents, args, env)


def _users_instruction_folders() -> list[str]:
    """Without ours, which a launch from inside another launch would inherit."""
    folders = os.environ.get(_INSTRUCTION_FOLDERS, "").split(",")
    return [folder for folder in folders if folder and f"/{PRIVATE}/" not in folder]


AGENT = Agent(
    name="copilot",
    cmd=("copilot",),
    attach=("--add-dir={dir}",),
    prompt=("--interactive={prompt}",),
    resume=("--continue",),
    additions=_additions,
    host_reads=("AGENTS.md", "CLAUDE.md", "GEMINI.md"),
    runs_sibling_servers=True,
    login=Login(
        files=(".copilot/config.json",),
        variable_prefixes=(
            "COPILOT_GITHUB_TOKEN",
            "COPILOT_PROVIDER_",
            "COPILOT_MODEL",
            "COPILOT_OFFLINE",
        ),
        folder=".copilot",
        folder_variable="COPILOT_HOME",
    ),
)
