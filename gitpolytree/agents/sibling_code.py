"""A sibling's MCP servers and hooks: reading them, and making each run in its own repo."""

import json
import os
import re
import shlex
from collections.abc import Iterator
from typing import Any

from gitpolytree import text
from gitpolytree.agents.base import Scene, Server
from gitpolytree.agents.brief import read_inside
from gitpolytree.errors import UsageError
from gitpolytree.model import Member

_SCRIPTS = (".sh", ".bash", ".py", ".js", ".mjs", ".cjs", ".ts", ".rb")
VARIABLE = re.compile(r"\$\{([A-Za-z_]\w*)(?::-([^}]*))?\}")


def _section(member: Member, file: str, key: str) -> dict[str, Any]:
    try:
        return dict(json.loads(read_inside(member, file) or "{}").get(key) or {})
    except (ValueError, TypeError, AttributeError) as error:
        raise UsageError(f"{file} is not valid: {error}") from None


def read_servers(member: Member) -> dict[str, Any]:
    specs = _section(member, ".mcp.json", "mcpServers")
    for name, spec in specs.items():
        shapes = {"command": str, "url": str, "args": list, "env": dict, "headers": dict}
        valid = isinstance(spec, dict) and all(
            isinstance(spec[k], t) for k, t in shapes.items() if k in spec
        )
        if not valid or not (spec.get("command") or spec.get("url")):
            raise UsageError(f".mcp.json is not valid: see its server '{name}'")
    return specs


def read_hooks(member: Member) -> dict[str, Any]:
    hooks = _section(member, ".claude/settings.json", "hooks")
    try:
        list(_hook_lines(hooks))
    except (TypeError, AttributeError):
        raise UsageError(".claude/settings.json is not valid: see its hooks") from None
    return hooks


def _hook_lines(hooks: dict[str, Any]) -> Iterator[str]:
    for event, groups in hooks.items():
        for group in groups:
            for hook in group.get("hooks", ()):
                command = " ".join([hook.get("command", ""), *hook.get("args", ())]).strip()
                yield f"hook {event}: {command or json.dumps(hook)}"


def describe(servers: dict[str, Any], hooks: dict[str, Any]) -> list[str]:
    """One line for each thing that would run."""
    lines = []
    for name, spec in servers.items():
        settings = [
            f"{k}={v}" for k, v in (*spec.get("env", {}).items(), *spec.get("headers", {}).items())
        ]
        words = [spec.get("command") or spec["url"], *map(str, spec.get("args", ()))]
        lines.append(f"server {name}: {' '.join([*settings, *words])}")
    return [*lines, *_hook_lines(hooks)]


def scripts(member: Member, lines: list[str]) -> list[str]:
    """The text of the repo's scripts that those commands name, so that consent covers it too."""
    plain = (re.sub(r"""["']|\$\{?CLAUDE_PROJECT_DIR\}?["']?/""", "", line) for line in lines)
    words = {word for line in plain for word in re.findall(r"[^\s\0;&|=<>()]{1,1000}", line)}
    return [
        read_inside(member, word)
        for word in sorted(words)
        if word.endswith(_SCRIPTS) or os.access(os.path.join(member.path, word), os.X_OK)
    ]


def unique_name(member: Member, name: str, taken: set[str]) -> str:
    wanted = text.slug(f"{member.name}-{name}")
    while wanted in taken:
        wanted += "-2"
    taken.add(wanted)
    return wanted


def _shell_word(word: object) -> str:
    """Quoted, except for ${VAR}: a secret is then expanded at the start, and written nowhere."""
    parts = VARIABLE.split(str(word))
    quoted = [shlex.quote(parts[0])]
    for name, default, rest in zip(parts[1::3], parts[2::3], parts[3::3], strict=True):
        escaped = re.sub(r'([\\"$`])', r"\\\1", default or "")
        quoted += [f'"${{{name}:-{escaped}}}"', shlex.quote(rest) if rest else ""]
    return "".join(quoted)


def _enter(member: Member) -> str:
    return f'cd {shlex.quote(member.path)} || exit 1\nexport CLAUDE_PROJECT_DIR="$PWD"\n'


def starter(scene: Scene, server: Server, files: dict[str, str]) -> list[str]:
    """The command for a local server. Agents would start it in the host's folder."""
    spec = server.spec
    settings = [
        f"export {k}={_shell_word(v)}\n" for k, v in spec.get("env", {}).items() if k.isidentifier()
    ]
    command = " ".join(map(_shell_word, [spec["command"], *spec.get("args", ())]))
    path = scene.generated("servers", f"{server.name}.sh")
    files[path] = f"{_enter(server.member)}{''.join(settings)}exec {command}\n"
    return ["sh", path]


def standard_config(scene: Scene, files: dict[str, str]) -> dict[str, Any]:
    """The servers in the form of .mcp.json."""

    def entry(server: Server) -> dict[str, Any]:
        if "command" not in server.spec:
            return server.spec
        program, *args = starter(scene, server, files)
        passed = {name: f"${{{name}}}" for name in variables(server) if name in os.environ}
        return {"command": program, "args": args, "env": passed}

    return {"mcpServers": {server.name: entry(server) for server in scene.servers}}


def variables(server: Server) -> list[str]:
    return sorted({name for name, _ in VARIABLE.findall(json.dumps(server.spec))})


def relay(member: Member, hook: dict[str, Any]) -> str:
    """A script that runs a hook in its own repo, and not for another repo's files."""
    inside = json.dumps(member.path + "/", ensure_ascii=False)[:-1]
    own = "|".join(f"*{shlex.quote(key + inside)}*" for key in ('"file_path":', '"notebook_path":'))
    argv = [hook["command"], *hook["args"]] if "args" in hook else None
    command = (
        " ".join(map(_shell_word, argv))
        if argv
        else f'"$(command -v bash || echo sh)" -c {shlex.quote(hook["command"])}'
    )
    return (
        "input=$(cat)\n"
        f"""case $input in\n{own}) ;;\n*'"file_path":"'*|*'"notebook_path":"'*) exit 0 ;;\nesac\n"""
        f"{_enter(member)}printf '%s\\n' \"$input\" | {command}\n"
    )
