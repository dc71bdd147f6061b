"""Reading a sibling's MCP servers and hooks, and saying what they would run."""

import json
import os
import re
from typing import Any

from gitpolytree.agents.base import Hooks
from gitpolytree.agents.instructions import read_inside
from gitpolytree.errors import UsageError
from gitpolytree.sets.model import Member

ServerSpecs = dict[str, Any]  # the `mcpServers` of a .mcp.json

_SERVER_FIELDS = {"command": str, "url": str, "args": list, "env": dict, "headers": dict}
_SCRIPT_ENDINGS = (".sh", ".bash", ".py", ".js", ".mjs", ".cjs", ".ts", ".rb")
_QUOTE_OR_PROJECT_DIR = re.compile(r"""["']|\$\{?CLAUDE_PROJECT_DIR\}?["']?/""")
_SHELL_WORD = re.compile(r"[^\s\0;&|=<>()]{1,1000}")


def read_servers(member: Member) -> ServerSpecs:
    specs = _read_section(member, ".mcp.json", "mcpServers")
    for name, spec in specs.items():
        if not _is_server(spec):
            raise UsageError(f".mcp.json is not valid: see its server '{name}'")
    return specs


def read_hooks(member: Member) -> Hooks:
    hooks = _read_section(member, ".claude/settings.json", "hooks")
    try:
        _hook_lines(hooks)  # this visits every part that a launch relies on
    except (TypeError, AttributeError):
        raise UsageError(".claude/settings.json is not valid: see its hooks") from None
    return hooks


def _read_section(member: Member, file: str, key: str) -> dict[str, Any]:
    try:
        content = json.loads(read_inside(member, file) or "{}")
        return dict(content.get(key) or {})
    except (ValueError, TypeError, AttributeError) as error:
        raise UsageError(f"{file} is not valid: {error}") from None


def _is_server(spec: object) -> bool:
    if not isinstance(spec, dict):
        return False
    for field, kind in _SERVER_FIELDS.items():
        if field in spec and not isinstance(spec[field], kind):
            return False
    return bool(spec.get("command") or spec.get("url"))


def describe(servers: ServerSpecs, hooks: Hooks) -> list[str]:
    """One line for each thing that would run."""
    lines = [f"server {name}: {_server_line(spec)}" for name, spec in servers.items()]
    return lines + _hook_lines(hooks)


def _server_line(spec: dict[str, Any]) -> str:
    words = []
    for section in ("env", "headers"):
        words += [f"{name}={value}" for name, value in spec.get(section, {}).items()]
    words.append(spec.get("command") or spec["url"])
    words += [str(arg) for arg in spec.get("args", ())]
    return " ".join(words)


def _hook_lines(hooks: Hooks) -> list[str]:
    lines = []
    for event, groups in hooks.items():
        for group in groups:
            for hook in group.get("hooks", ()):
                command = " ".join([hook.get("command", ""), *hook.get("args", ())]).strip()
                lines.append(f"hook {event}: {command or json.dumps(hook)}")
    return lines


def named_scripts(member: Member, lines: list[str]) -> list[str]:
    """The text of the repo's scripts that those commands name, so that consent covers it too."""
    words = set()
    for line in lines:
        words.update(_SHELL_WORD.findall(_QUOTE_OR_PROJECT_DIR.sub("", line)))

    texts = []
    for word in sorted(words):
        if word.endswith(_SCRIPT_ENDINGS) or os.access(os.path.join(member.path, word), os.X_OK):
            texts.append(read_inside(member, word))
    return texts
