"""Shell scripts that run a sibling's servers and hooks in the sibling's own folder.

An agent would start them in the host's folder, where their relative paths lead nowhere.
"""

import json
import os
import re
import shlex
from collections.abc import Iterable
from typing import Any

from gitpolytree.agents.base import AgentInput, McpServer
from gitpolytree.sets.model import Member

VARIABLE = re.compile(r"\$\{([A-Za-z_]\w*)(?::-([^}]*))?\}")  # ${NAME} or ${NAME:-default}

# The agent describes the event on standard input, in JSON that has no spaces.
_HOOK_SCRIPT = """\
input=$(cat)
case $input in
{own_files}) ;;
*'"file_path":"'*|*'"notebook_path":"'*) exit 0 ;;
esac
{enter}
printf '%s\\n' "$input" | {command}
"""


def shell_word(word: object) -> str:
    """Quoted, except for ${VAR}: a secret is then expanded at the start, and written nowhere."""
    whole = str(word)
    quoted = ""
    position = 0
    for variable in VARIABLE.finditer(whole):
        default = re.sub(r'([\\"$`])', r"\\\1", variable[2] or "")
        quoted += shlex.quote(whole[position : variable.start()])
        quoted += f'"${{{variable[1]}:-{default}}}"'
        position = variable.end()
    return quoted + shlex.quote(whole[position:])


def _shell_line(words: Iterable[object]) -> str:
    return " ".join(shell_word(word) for word in words)


def _enter(member: Member) -> str:
    return f'cd {shlex.quote(member.path)} || exit 1\nexport CLAUDE_PROJECT_DIR="$PWD"'


def variables(server: McpServer) -> list[str]:
    """The names of the variables that the server's settings refer to."""
    return sorted({variable[1] for variable in VARIABLE.finditer(json.dumps(server.spec))})


def _server_script_path(given: AgentInput, server: McpServer) -> str:
    return given.generated_path("servers", f"{server.name}.sh")


def server_command(given: AgentInput, server: McpServer) -> list[str]:
    """What starts a local server, once the files of `server_scripts` are written."""
    return ["sh", _server_script_path(given, server)]


def server_scripts(given: AgentInput) -> dict[str, str]:
    """The script of each local server, by path."""
    scripts = {}
    for server in given.servers:
        if not server.is_local:
            continue
        lines = [_enter(server.member)]
        for name, value in server.spec.get("env", {}).items():
            if name.isidentifier():
                lines.append(f"export {name}={shell_word(value)}")
        lines.append("exec " + _shell_line([server.spec["command"], *server.spec.get("args", ())]))
        scripts[_server_script_path(given, server)] = "\n".join(lines) + "\n"
    return scripts


def mcp_json(given: AgentInput) -> str:
    """The servers in the form of a .mcp.json."""
    entries = {}
    for server in given.servers:
        if server.is_local:
            program, *args = server_command(given, server)
            passed_on = {name: f"${{{name}}}" for name in variables(server) if name in os.environ}
            entries[server.name] = {"command": program, "args": args, "env": passed_on}
        else:
            entries[server.name] = server.spec
    return json.dumps({"mcpServers": entries}, indent=2)


def hook_script(member: Member, hook: dict[str, Any]) -> str:
    """A script that runs a hook, unless the event is about a file of another repo."""
    path_start = json.dumps(member.path + "/", ensure_ascii=False).removesuffix('"')
    patterns = []
    for key in ("file_path", "notebook_path"):
        patterns.append("*" + shlex.quote(f'"{key}":{path_start}') + "*")

    if "args" in hook:
        command = _shell_line([hook["command"], *hook["args"]])
    else:
        command = f'"$(command -v bash || echo sh)" -c {shlex.quote(hook["command"])}'
    return _HOOK_SCRIPT.format(own_files="|".join(patterns), enter=_enter(member), command=command)
