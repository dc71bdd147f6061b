"""Copilot CLI."""

import json
import os
from collections.abc import Sequence

from gitpolytree import files
from gitpolytree.agents import hooks, sibling_scripts
from gitpolytree.agents.base import Additions, Agent, AgentInput, Login
from gitpolytree.agents.hooks import Trigger
from gitpolytree.sets.paths import PRIVATE
from gitpolytree.sets.running_agents import AgentState

_INSTRUCTION_FOLDERS = "COPILOT_CUSTOM_INSTRUCTIONS_DIRS"

# Its permissionRequest also fires for what is allowed without asking.
_TRIGGERS = (
    Trigger("userPromptSubmitted", AgentState.WORKING),
    Trigger("preToolUse", AgentState.WORKING),
    Trigger("postToolUse", AgentState.WORKING),
    Trigger("notification", AgentState.WAITING, "permission_prompt|elicitation_dialog"),
    Trigger("agentStop", AgentState.DONE),
)


def _additions(given: AgentInput) -> Additions:
    folder = given.generated_path("copilot")
    brief_path = os.path.join(folder, "poly.instructions.md")
    contents = {brief_path: given.brief, **sibling_scripts.server_scripts(given)}

    plugin = given.generated_path("copilot-plugin")
    contents[f"{plugin}/plugin.json"] = json.dumps({"name": "git-poly", "hooks": "hooks.json"})
    contents[f"{plugin}/hooks.json"] = _hooks_json()
    args = [f"--plugin-dir={plugin}"]

    if given.servers:
        path = given.generated_path("copilot-servers.json")
        contents[path] = sibling_scripts.mcp_json(given)
        args += ["--additional-mcp-config", f"@{path}"]

    env = {_INSTRUCTION_FOLDERS: ",".join([*_users_instruction_folders(), folder])}
    return Additions(brief_path, contents, args, env)


def _hooks_json() -> str:
    by_event = {}
    for trigger in _TRIGGERS:
        command = hooks.command(trigger.state)
        hook = {"type": "command", "bash": command, "timeoutSec": hooks.TIMEOUT_SECONDS}
        if trigger.matcher:
            hook["matcher"] = trigger.matcher
        by_event[trigger.event] = [hook]
    return json.dumps({"version": 1, "hooks": by_event})


def _users_instruction_folders() -> list[str]:
    """Without ours, which a launch from inside another launch would inherit."""
    folders = os.environ.get(_INSTRUCTION_FOLDERS, "").split(",")
    return [folder for folder in folders if folder and f"/{PRIVATE}/" not in folder]


def _continue_from(cmd: Sequence[str], source: str, target: str) -> list[str]:
    """Its own --continue takes the last conversation of any folder, such as another set's."""
    home = os.environ.get("COPILOT_HOME") or os.path.expanduser("~/.copilot")
    sessions = os.path.join(home, "session-state")
    # YAML quotes a path only where it has to.
    doubled = source.replace("'", "''")
    spellings = (source, json.dumps(source, ensure_ascii=False), f"'{doubled}'")
    last_used = {}
    for name in files.names_in(sessions):
        lines = files.read_text(os.path.join(sessions, name, "workspace.yaml")).splitlines()
        if any(f"cwd: {spelling}" in lines for spelling in spellings):
            last_used[name] = files.modified(os.path.join(sessions, name, "events.jsonl"))
    return [f"--resume={max(last_used, key=last_used.__getitem__)}"] if last_used else []


AGENT = Agent(
    name="copilot",
    cmd=("copilot",),
    attach=("--add-dir={dir}",),
    prompt=("--interactive={prompt}",),
    headless=("--prompt={prompt}",),
    resume=("--continue",),
    additions=_additions,
    continue_from=_continue_from,
    reports=True,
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
