"""Reading what each agent gives its hooks."""

import json

import pytest

from gitpolytree.agents.hooks import Event, read_event

SHELL = {"tool_name": "Bash", "tool_input": {"command": "ls"}}
COPILOTS = {"toolName": "bash", "toolArgs": '{"command": "ls"}'}


@pytest.mark.parametrize(
    ("given", "expected"),
    [
        (SHELL | {"hook_event_name": "PreToolUse"}, Event("ls", mid_turn=True)),
        (SHELL | {"hook_event_name": "PostToolUse"}, Event(mid_turn=True)),
        (COPILOTS, Event("ls", mid_turn=True)),
        (COPILOTS | {"toolResult": {}}, Event(mid_turn=True)),
        ({"hook_event_name": "Stop"}, Event()),
        ([], Event()),
    ],
)
def test_only_a_shell_command_that_is_yet_to_run_is_a_command(given, expected):
    assert read_event(json.dumps(given).encode()) == expected
