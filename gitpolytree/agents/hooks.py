"""The hooks through which an agent reports, and reading what it tells them."""

import json
from typing import Any, NamedTuple

from gitpolytree.sets.running_agents import AgentState

# What a launch tells the hooks.
PROGRAM = "POLY_PROGRAM"  # git-poly, which need not be on the PATH of a login shell
HOST_DIR = "POLY_HOST_DIR"  # the agent may have gone to any other folder
LAUNCHER = "POLY_LAUNCHER"  # the process id by which the agent is known

# The first checkpoint of many large files can take a while.
TIMEOUT_SECONDS = 60

_SHELL_TOOLS = ("Bash", "bash")


class Trigger(NamedTuple):
    """One of an agent's events, and what it means."""

    event: str
    state: AgentState
    matcher: str | None = None  # narrows the event down, such as to one tool


def command(state: AgentState) -> str:
    """Agents obey a hook's output and exit code, so this has neither.

    Keep the text as it is: Codex asks the user again about a hook that has changed.
    """
    return f'"${PROGRAM}" report {state} --hook >/dev/null 2>&1 || true'


def grouped(triggers: tuple[Trigger, ...]) -> dict[str, list[dict[str, Any]]]:
    """The hooks by event, in the form that Claude Code and Codex share."""
    hooks: dict[str, list[dict[str, Any]]] = {}
    for trigger in triggers:
        hook = {"type": "command", "command": command(trigger.state), "timeout": TIMEOUT_SECONDS}
        group: dict[str, Any] = {"hooks": [hook]}
        if trigger.matcher:
            group["matcher"] = trigger.matcher
        hooks.setdefault(trigger.event, []).append(group)
    return hooks


class Event(NamedTuple):
    command: str | None = None  # the shell command that is about to run
    mid_turn: bool = False  # it is about one tool, and neither begins nor ends a turn


def read_event(payload: bytes) -> Event:
    """From the JSON on a hook's standard input. What we cannot make out says nothing."""
    data = _json_object(payload)
    tool = data.get("tool_name") or data.get("toolName")
    if not tool:
        return Event()

    # Copilot has names of its own for the fields, and does not name the event.
    if "toolName" in data:
        is_before = "toolResult" not in data and "error" not in data
        arguments = _json_object(data.get("toolArgs"))
    else:
        is_before = data.get("hook_event_name") == "PreToolUse"
        arguments = _json_object(data.get("tool_input"))
    if is_before and tool in _SHELL_TOOLS:
        return Event(str(arguments.get("command") or "a shell command"), mid_turn=True)
    return Event(mid_turn=True)


def _json_object(value: object) -> dict[str, Any]:
    if isinstance(value, bytes | str):
        try:
            value = json.loads(value)
        except (ValueError, RecursionError):
            return {}
    return value if isinstance(value, dict) else {}
