"""Starting an agent on a set, or saying what would be started. A launch is best read from here."""

import os
import shlex
import signal
import sys
from collections.abc import Callable
from typing import NoReturn

from gitpolytree import deferred, files, process
from gitpolytree.agents import hooks
from gitpolytree.config.keys import Sandbox
from gitpolytree.launch import jumping, plan, sandbox_choice, shell, steps, windows
from gitpolytree.launch.options import LaunchOptions
from gitpolytree.launch.plan import LaunchPlan
from gitpolytree.launch.sandbox_session import SandboxSession
from gitpolytree.process import Env, Launch
from gitpolytree.provision.commands import clean_environment, find_tool
from gitpolytree.sets import running_agents, store
from gitpolytree.sets.context import Context
from gitpolytree.sets.model import Record
from gitpolytree.sets.running_agents import AgentState, Pane
from gitpolytree.sets.stored import Json
from gitpolytree.terminals import panes

# Asks the user's own shell to go to a folder once we exit, and says whether it will.
SendShellTo = Callable[[str], bool]

# The agent's exit codes when its terminal has gone, or it was told to stop.
_TOLD_TO_END = (128 + signal.SIGHUP, 128 + signal.SIGTERM)


def start(ctx: Context, record: Record, options: LaunchOptions, send_shell_to: SendShellTo) -> int:
    """Returns the agent's exit code, or 0 for a new window. The agent may replace this process."""
    record = ctx.store.with_trust(record)  # its installs may just have run in a sandbox
    if jumping.offer(ctx, record, options):
        return 0
    if terminal := windows.terminal_for(ctx, record, options):
        windows.start_in_window(ctx, record, options, terminal)
        return 0

    agent = plan.check(ctx, record, options, must_exist=True)
    options, agent = steps.find_conversation(ctx, record, options, agent)
    planned = plan.make(ctx, record, options, agent, ctx.trust(granted=options.trust))
    pane = None if options.headless else panes.around_us()
    ctx.store.ensure(ctx.store.paths.private)
    if not running_agents.announce(record, agent.name, pane, only_if_first=options.only_if_first):
        ctx.events.note(f"another agent is already running on {record.name}")
        return 0

    record = sandbox_choice.remember(ctx, record, options.sandbox)
    folder = planned.launch.cwd
    steps.write_files(ctx, record, planned)
    shell_follows = not options.headless and send_shell_to(folder)
    steps.run_pre_launch_hooks(ctx, record, options)
    checkpoint = steps.take_checkpoint(ctx, record)
    store.mark_used(record)
    for line in planned.summary:
        ctx.events.note(line)

    subshell = _wants_subshell(ctx, record, options, shell_follows=shell_follows)
    if subshell and shell.is_around_us():  # our shells never stack
        subshell = False
        if not files.is_within(ctx.cwd, folder):
            ctx.events.note(f"this shell stays where it is; to follow: cd {shlex.quote(folder)}")

    if not (subshell or _has_work_afterwards(planned, pane)):
        _become_agent(record, planned)
    panes.make_room_for_state(pane)
    panes.show_state(pane, AgentState.RUNNING)
    try:
        code = _run_agent(ctx, record, planned)
    finally:
        panes.show_state(pane, None)
    steps.after_exit(ctx, record, planned, code, checkpoint)
    if subshell and code not in _TOLD_TO_END:
        shell.enter(ctx.events, record, folder)
    return code


def _has_work_afterwards(planned: LaunchPlan, pane: Pane | None) -> bool:
    is_sandboxed = planned.sandbox is not Sandbox.NONE
    return is_sandboxed or planned.has_task or planned.headless or panes.shows_state(pane)


def _wants_subshell(
    ctx: Context, record: Record, options: LaunchOptions, *, shell_follows: bool
) -> bool:
    if options.headless or not (ctx.events.interactive and sys.stdout.isatty()):
        return False
    if options.subshell is not None:
        return options.subshell
    if shell_follows:
        return False
    if record.subshell is not None:
        return record.subshell
    return ctx.config.flag("subshell")


def _with_full_path(launch: Launch) -> Launch:
    """The agent gets another PATH and folder than ours, and must be the one that was checked."""
    program, *args = launch.argv
    return launch._replace(argv=[find_tool(program, {}) or program, *args])


def _environment(record: Record, launch: Launch) -> Env:
    ours = {"PWD": launch.cwd, hooks.LAUNCHER: str(os.getpid()), "POLY_CD_FILE": None}
    return {**clean_environment(record), **ours, **launch.env}


def _become_agent(record: Record, planned: LaunchPlan) -> NoReturn:
    launch = _with_full_path(planned.launch)
    running_agents.register(record, os.getpid(), has_task=False)
    process.replace(launch.argv, launch.cwd, _environment(record, launch))


def _run_agent(ctx: Context, record: Record, planned: LaunchPlan) -> int:
    def on_start(pid: int) -> None:
        running_agents.register(record, pid, has_task=planned.has_task)
        deferred.load_all()

    with SandboxSession(ctx, record, planned.sandbox, planned.agent) as session:
        launch = planned.launch
        if not session.is_container:
            launch = _with_full_path(launch)
        on_terminal = os.isatty(0) and sys.stdout.isatty() and not planned.headless
        launch = session.wrap(launch, terminal=on_terminal)
        return process.attach(
            launch.argv,
            cwd=launch.cwd,
            env=_environment(record, launch),
            inherit=launch.inherit,
            on_start=on_start,
        )


def describe(ctx: Context, record: Record, options: LaunchOptions) -> Launch:
    """The command for the user to run. The files that it refers to are written."""
    agent = plan.check(ctx, record, options, must_exist=False)
    trust = ctx.trust(granted=options.trust, remember=False)
    planned = plan.make(ctx, record, options, agent, trust)
    if planned.sandbox is not Sandbox.NONE or steps.must_find_conversation(options, agent):
        # A sandbox has to be made first, or a conversation found, so the command is one of ours.
        subshell = None if options.headless else False
        options = options._replace(agent=agent.name, sandbox=planned.sandbox, subshell=subshell)
        return Launch(windows.link_argv(record, options), {}, planned.launch.cwd)
    steps.write_files(ctx, record, planned)
    return planned.launch


def as_json(launch: Launch) -> Json:
    return {"launch": {"argv": launch.argv, "env": dict(launch.env), "cwd": launch.cwd}}
