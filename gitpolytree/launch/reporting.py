"""What happens when an agent says what it is doing.

This runs before each of the agent's shell commands, so it imports little and waits for little.
"""

import os
import time
from contextlib import suppress

from gitpolytree import locks, process
from gitpolytree.agents import hooks
from gitpolytree.errors import EXPECTED, RefusedError
from gitpolytree.sets import running_agents
from gitpolytree.sets.checkpoints import saving
from gitpolytree.sets.context import Context
from gitpolytree.sets.model import Record
from gitpolytree.sets.running_agents import AgentState, Launched
from gitpolytree.terminals import panes

NEXT_TURN = "the next turn"

_LONGEST_REASON = 120
_PATIENCE_SECONDS = 5


def receive_hook(
    ctx: Context, record: Record, agent_pid: int | None, state: AgentState, payload: bytes
) -> None:
    """As `receive`, given a hook's standard input. A failure is not the agent's concern."""
    event = hooks.read_event(payload)
    with suppress(*EXPECTED):
        receive(ctx, record, agent_pid, state, event.command, mid_turn=event.mid_turn)


def receive(
    ctx: Context,
    record: Record,
    agent_pid: int | None,
    state: AgentState,
    command: str | None,
    *,
    mid_turn: bool = False,
) -> None:
    """`agent_pid` is that of the agent's launcher, and `command` is about to run."""
    agent = running_agents.launched_by(record, agent_pid) if agent_pid else None
    try:
        # The checkpoint comes first, so that it exists when the user hears of the new state.
        if command:
            take_checkpoint(ctx, record, _one_line(command))
        elif not mid_turn:
            take_checkpoint(ctx, record, NEXT_TURN)
    finally:
        # After a turn an agent may still use tools in the background, and no report ends that.
        is_leftover = mid_turn and state is AgentState.WORKING
        if agent and not (is_leftover and agent.state is AgentState.DONE):
            change_state(ctx, record, agent, state)
    if agent and agent.has_task and record.prompt:
        _forget_task_if_free(ctx, record)


def _one_line(command: str) -> str:
    printable = "".join(letter if letter.isprintable() else " " for letter in command[:10_000])
    line = " ".join(printable.split())
    return line if len(line) <= _LONGEST_REASON else f"{line[: _LONGEST_REASON - 3]}..."


def take_checkpoint(ctx: Context, record: Record, reason: str) -> str | None:
    """Returns its id. None is taken in the middle of a change, which has taken its own."""
    if ctx.store.is_changing(record.key):
        return None
    current = record if record.discovered else ctx.store.load(record.key)
    if not current:  # the set has been removed
        return None
    _wait_for_other_checkpoints(current)
    return saving.take(ctx, ctx.store.with_trust(current), reason).id


def _wait_for_other_checkpoints(record: Record) -> None:
    """An agent may run several commands at once, but must not hang behind a stuck one."""
    deadline = time.monotonic() + _PATIENCE_SECONDS
    while os.path.isdir(record.paths.checkpoints):
        with locks.hold_if_free(record.paths.checkpoints) as is_free:
            if is_free:
                return
        if time.monotonic() > deadline:
            raise RefusedError("another checkpoint is still being taken", "try again after it")
        time.sleep(0.02)


def change_state(ctx: Context, record: Record, agent: Launched, state: AgentState) -> None:
    if agent.state is state or not running_agents.set_state(record, agent.launcher, state):
        return
    if agent.is_alive():
        panes.show_state(agent.pane, state)
    if state in (AgentState.WAITING, AgentState.DONE):
        _notify(ctx, record, agent, state)


def _notify(ctx: Context, record: Record, agent: Launched, state: AgentState) -> None:
    """The command is left to run by itself, so that a slow one does not hold the agent up."""
    if command := ctx.config.get("notify"):
        env = {**record.environment(), "POLY_AGENT": agent.name, "POLY_STATE": state}
        variables = [f"{name}={value}" for name, value in env.items()]
        # It starts at home, where no agent has written a file that a relative path could mean.
        process.detach(["env", *variables, "sh", "-c", command], os.path.expanduser("~"))


def _forget_task_if_free(ctx: Context, record: Record) -> None:
    """If the set is busy, the next report tries again."""
    with ctx.store.lock_if_free(record.key) as is_free:
        if is_free and not ctx.store.is_changing(record.key):
            forget_task(ctx, record)


def forget_task(ctx: Context, record: Record) -> None:
    """An agent has received the recorded task. The caller holds the set's lock."""
    current = ctx.store.load(record.key)
    if current and current.prompt == record.prompt:
        ctx.store.save(current._replace(prompt=None))
