"""opencode, which is told everything through one variable."""

import json
import os
from typing import Any

from gitpolytree.agents import sibling_scripts
from gitpolytree.agents.base import Additions, Agent, AgentInput, Login, Server
from gitpolytree.errors import UsageError

_CONFIG = "OPENCODE_CONFIG_CONTENT"
_USERS_CONFIG = "POLY_OPENCODE_CONFIG"  # the user's own value, for a launch from inside a launch


def _additions(given: AgentInput) -> Additions:
    brief_path = given.generated_path("opencode", "brief.md")
    allowed = {f"{sibling.path}/**": "allow" for sibling in given.siblings}
    skill_folders = [f"{sibling.path}/.claude/skills" for sibling in given.siblings]
    ours = {
        "instructions": [brief_path],
        "permission": {"external_directory": allowed},
        "skills": {"paths": [folder for folder in skill_folders if os.path.isdir(folder)]},
        "mcp": {server.name: _server_entry(given, server) for server in given.servers},
    }

    users_text = os.environ.get(_USERS_CONFIG, os.environ.get(_CONFIG)) or "{}"
    try:
        users = json.loads(users_text)
    except ValueError:
        message = f"{_CONFIG} is not plain JSON, so nothing can be added to it"
        raise UsageError(message, "fix or unset it") from None

    env = {_CONFIG: json.dumps(_merged(users, ours)), _USERS_CONFIG: users_text}
    contents = {brief_path: given.brief, **sibling_scripts.server_scripts(given)}
    return Additions(brief_path, contents, env=env)


def _server_entry(given: AgentInput, server: Server) -> Any:
    if server.is_local:
        return {"type": "local", "command": sibling_scripts.server_command(given, server)}
    entry = {"type": "remote", "url": server.spec["url"], "headers": server.spec.get("headers", {})}
    # opencode writes ${NAME} as {env:NAME}.
    return json.loads(sibling_scripts.VARIABLE.sub(r"{env:\1}", json.dumps(entry)))


def _merged(users: Any, ours: Any) -> Any:
    if isinstance(users, dict) and isinstance(ours, dict):
        return users | {key: _merged(users.get(key), value) for key, value in ours.items()}
    if isinstance(users, list) and isinstance(ours, list):
        return users + ours
    return ours


AGENT = Agent(
    name="opencode",
    cmd=("opencode",),
    prompt=("--prompt={prompt}",),
    resume=("-c",),
    fork=("-c", "--fork"),
    additions=_additions,
    host_reads=("AGENTS.md", "CLAUDE.md"),
    runs_sibling_servers=True,
    login=Login(
        files=(".local/share/opencode/auth.json",),
        variable_prefixes=(
            "ANTHROPIC_",
            "OPENAI_",
            "OPENROUTER_API_KEY",
            "GEMINI_API_KEY",
            "OPENCODE_API_KEY",
        ),
        folder=".local/share",
        folder_variable="XDG_DATA_HOME",
    ),
)
