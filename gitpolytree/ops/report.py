"""`git poly report`: an agent says what it is doing, and the set gets a checkpoint."""

import os
from typing import NamedTuple

from gitpolytree.agents import hooks
from gitpolytree.errors import EXPECTED, UsageError
from gitpolytree.launch import reporting
from gitpolytree.sets import describe, lookup
from gitpolytree.sets.context import Context
from gitpolytree.sets.model import Record
from gitpolytree.sets.running_agents import AgentState
from gitpolytree.sets.stored import Json

STATES = (AgentState.WORKING, AgentState.WAITING, AgentState.DONE)


class ReportRequest(NamedTuple):
    state: AgentState
    set: str | None = None
    before: str | None = None  # the shell command that is about to run
    hook_input: bytes | None = None  # the JSON that the agent gave its hook


def run(ctx: Context, request: ReportRequest) -> Record | None:
    """For a hook, a set that cannot be found is None and no error."""
    if request.before and request.hook_input is not None:
        raise UsageError("--before and --hook exclude each other", "give one of them")
    if host := os.environ.get(hooks.HOST_DIR):
        # Where the agent stands now, there may be another set, or a git config that it wrote.
        ctx = Context(host, ctx.events)
    try:
        record = lookup.find(ctx, request.set)
    except EXPECTED:
        if request.hook_input is None:
            raise
        return None

    launcher = _launcher()
    if request.hook_input is None:
        reporting.receive(ctx, record, launcher, request.state, request.before)
    else:
        reporting.receive_hook(ctx, record, launcher, request.state, request.hook_input)
    return record


def _launcher() -> int | None:
    """None for an agent that the user started, which gets checkpoints and has no state."""
    number = os.environ.get(hooks.LAUNCHER, "")
    return int(number) if number.isdecimal() and len(number) < 20 else None


def as_json(record: Record) -> Json:
    return {"sets": [describe.a_set(record)]}
