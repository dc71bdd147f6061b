"""Starting an agent in another window. That window runs `git poly link`, which does the rest."""

from collections.abc import Sequence

from gitpolytree import parallel, process
from gitpolytree.launch import jumping, plan, steps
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
    if options.headless:
        return None
    terminal = registry.lookup(options.terminal or record.terminal or ctx.config.get("terminal"))
    if own_window and not terminal:
        terminal = registry.around_us() or registry.TMUX
    if terminal and must_exist:
        registry.require(terminal)
    return terminal


def link_command(ctx: Context, record: Record, options: LaunchOptions) -> tuple[str, Launch]:
    """The agent's name, and the `git poly link` that starts it from another process."""
    agent = plan.check(ctx, record, options, must_exist=True)
    # That process plans again. Planning here shows mistakes, and asks for consent, where the
    # user is looking.
    planned = plan.make(ctx, record, options, agent, ctx.trust(granted=options.trust))

    options = options._replace(agent=agent.name, knows_of_others=True)
    return agent.name, Launch(link_argv(record, options, "--no-setup"), {}, planned.launch.cwd)


def link_argv(record: Record, options: LaunchOptions, *more_flags: str) -> list[str]:
    """The `git poly link` that starts the agent wherever it is run."""
    flags = [*more_flags, *options.as_flags()]
    if not options.headless:
        flags.insert(0, "--terminal=inline")
    return [*process.GIT_POLY, "link", *flags, record.name, "--", *options.args]


def start_in_window(
    ctx: Context, record: Record, options: LaunchOptions, terminal: Terminal
) -> None:
    agent_name, launch = link_command(ctx, record, options)
    where = opening.open_in(terminal, record, launch, ctx.events)
    ctx.events.note(f"{agent_name} on {record.name} in {where}")


def ready_if_idle(
    ctx: Context, record: Record, options: LaunchOptions, *, setup: bool
) -> Record | None:
    """The set, checked and installed. None if it has an agent already."""
    if running := running_agents.alive(record):
        ctx.events.note(jumping.already_running(record, running))
        return None
    lookup.require_complete(ctx, record)
    plan.check(ctx, record, options, must_exist=True)
    terminal_for(ctx, record, options, own_window=True)
    return steps.install_what_is_due(ctx, record, options) if setup else record


def start_in_windows(
    ctx: Context, records: Sequence[Record], options: LaunchOptions, *, setup: bool
) -> None:
    """Start each set that has no agent running. One that cannot start does not stop the others."""
    # Another command may be opening a window too. The first to get there starts the agent.
    options = options._replace(only_if_first=True)

    def start(record: Record) -> None:
        if ready := ready_if_idle(ctx, record, options, setup=setup):
            terminal = terminal_for(ctx, ready, options, own_window=True)
            assert terminal, "own_window always gives one"
            start_in_window(ctx, ready, options, terminal)

    parallel.in_turn(start, records)
