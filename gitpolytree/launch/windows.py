"""Starting an agent in another window. That window runs `git poly link`, which does the rest."""

from collections.abc import Sequence

from gitpolytree import parallel, process, text
from gitpolytree.launch import plan, steps
from gitpolytree.launch.options import LaunchOptions
from gitpolytree.process import Launch
from gitpolytree.sets import lookup, running_agents
from gitpolytree.sets.context import Context
from gitpolytree.sets.model import Record
from gitpolytree.terminals import opening, registry
from gitpolytree.terminals.registry import Terminal


def terminal_for(
    ctx: Context,
    record: Record,
    options: LaunchOptions,
    *,
    own_window: bool = False,
    must_exist: bool = True,
) -> Terminal | None:
    """None is this terminal. With `own_window`, tmux stands in when there is no other."""
    terminal = registry.lookup(options.terminal or record.terminal or ctx.config.get("terminal"))
    if own_window and not terminal:
        terminal = registry.around_us() or registry.TMUX
    if terminal and must_exist:
        registry.require(terminal)
    return terminal


def start_in_window(
    ctx: Context, record: Record, options: LaunchOptions, terminal: Terminal
) -> None:
    agent = plan.check(ctx, record, options, must_exist=True)
    # The new window plans again. Planning here shows mistakes, and asks for consent, where the
    # user is looking.
    planned = plan.make(ctx, record, options, agent, ctx.trust(granted=options.trust))

    flags = ["--terminal=inline", "--no-setup", *options._replace(agent=agent.name).as_flags()]
    argv = [*process.GIT_POLY, "link", *flags, record.name, "--", *options.args]
    where = opening.open_in(terminal, record, Launch(argv, {}, planned.launch.cwd), ctx.events)
    ctx.events.note(f"{agent.name} on {record.name} in {where}")


def start_in_windows(
    ctx: Context, records: Sequence[Record], options: LaunchOptions, *, setup: bool
) -> None:
    """Start each set that has no agent running. One that cannot start does not stop the others."""

    def start(record: Record) -> None:
        if running := running_agents.running(record):
            ctx.events.note(f"{text.listing(running.values())} is already running on {record.name}")
            return
        lookup.require_complete(ctx, record)
        plan.check(ctx, record, options, must_exist=True)
        terminal = terminal_for(ctx, record, options, own_window=True)
        assert terminal, "own_window always gives one"
        if setup:
            record = steps.install_what_is_due(ctx, record, options)
        start_in_window(ctx, record, options, terminal)

    parallel.run_all(start, records, jobs=1)
