"""The steps between having a set and having an agent run on it."""

from collections.abc import Sequence
from typing import TYPE_CHECKING

from gitpolytree import parallel, text
from gitpolytree.errors import InterruptError, PolyError
from gitpolytree.git import layout
from gitpolytree.model import Record
from gitpolytree.ops import launch, lookup
from gitpolytree.ops.context import Context
from gitpolytree.ops.launch import Options
from gitpolytree.sets import live
from gitpolytree.sets.store import mark_used

if TYPE_CHECKING:
    from gitpolytree.terminals.table import Terminal


def terminal_for(
    ctx: Context,
    record: Record,
    options: Options,
    own_window: bool = False,
    must_exist: bool = True,
) -> "Terminal | None":
    """None is this terminal. With `own_window`, tmux stands in when there is no other."""
    choice = options.terminal or record.terminal or ctx.config.get("terminal")
    if choice.lower() == "inline" and not own_window:
        return None
    from gitpolytree.terminals import table

    terminal = table.lookup(choice)
    if own_window and not terminal:
        terminal = table.lookup("auto") or table.lookup("tmux")
    if terminal and must_exist:
        table.require(terminal)
    return terminal


def refresh(ctx: Context, record: Record, options: Options) -> Record:
    """Install what is due, and retry what failed."""
    from gitpolytree.ops import provisioning

    if record.discovered:
        return record
    with ctx.changing(record.folder):
        record = lookup.reload(ctx, record) or record
        outcome = provisioning.provision(ctx, record, options.trust, options.sandbox)
    for name, done in outcome.done.items():
        if done:
            ctx.events.note(f"{name}: {', '.join(done)}")
    if outcome.failure:
        raise outcome.failure
    return record


def open_window(ctx: Context, record: Record, options: Options, terminal: "Terminal") -> str:
    """Returns what was started where, in words."""
    from gitpolytree.terminals.opening import open_in

    # Planning here shows mistakes, and asks for consent, where the user is looking.
    planned = launch.plan(ctx, record, options)
    command = launch.relaunch(record, options._replace(agent=planned.agent.name))
    where = open_in(terminal, record, command, ctx.events, record.team or record.name)
    return f"{planned.agent.name} on {record.name} in {where}"


def last_steps(ctx: Context, record: Record, options: Options) -> None:
    """Just before the agent starts in this terminal."""
    from gitpolytree.ops import provisioning

    members = [member for member in record.writable if layout.health(member.path) == "ok"]
    try:
        provisioning.run_hooks(
            ctx, record, "preLaunch", [] if record.discovered else members, options.sandbox
        )
    except InterruptError:
        raise
    except PolyError as error:
        raise PolyError(error.message, "mend the hook, then try again").leaving(
            "Nothing was launched."
        ) from None
    mark_used(record)
    if record.prompt:  # a recorded task is given once
        with ctx.changing(record.folder):
            ctx.store.save((lookup.reload(ctx, record) or record)._replace(prompt=None))


def start_team(ctx: Context, records: Sequence[Record], options: Options, setup: bool) -> None:
    """Each in its own window. One that cannot start does not hold up the others."""

    def start(record: Record) -> None:
        if running := live.agents(record):
            ctx.events.note(f"{text.listing(running.values())} is already running on {record.name}")
            return
        lookup.require_complete(ctx, record)
        launch.check(ctx, record, options)
        if terminal := terminal_for(ctx, record, options, own_window=True):
            ctx.events.note(
                open_window(
                    ctx, refresh(ctx, record, options) if setup else record, options, terminal
                )
            )

    parallel.run_all(start, records, 1)
