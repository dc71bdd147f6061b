"""`git poly run`: run one command in each writable member."""

import os
import shutil
import signal
import tempfile
import time
from collections.abc import Callable, Sequence
from contextlib import ExitStack
from functools import partial
from typing import IO, NamedTuple

from gitpolytree import parallel, process, text
from gitpolytree.access.reading import open_set
from gitpolytree.errors import NotFoundError, PolyError, UsageError
from gitpolytree.launch import output, rewiring, sandbox_choice, user_commands
from gitpolytree.launch.output import Follower, ShowOutput
from gitpolytree.launch.sandbox_session import SandboxSession
from gitpolytree.process import Launch
from gitpolytree.provision.commands import member_environment
from gitpolytree.sets import describe, lookup, wires
from gitpolytree.sets.context import Context
from gitpolytree.sets.model import Member, Record
from gitpolytree.sets.stored import Json

_LONGEST_KEPT_OUTPUT = 1 << 20
_PAUSE_SECONDS = 0.01


class RunWatcher(NamedTuple):
    begin: Callable[[Sequence[Member]], None]  # before members run at once
    show_output: ShowOutput
    give_terminal: Callable[[Member], None]  # before each member, when they take turns


class RunRequest(NamedTuple):
    argv: Sequence[str]
    set: str | None = None
    members: Sequence[str] = ()  # by default, every writable one
    dry_run: bool = False


class MemberRun(NamedTuple):
    exit_code: int
    output: str | None = None


class _Running(NamedTuple):
    child: process.Child
    log: IO[bytes]
    follower: Follower | None


class RunResult(NamedTuple):
    record: Record
    members: list[Member]
    runs: dict[str, MemberRun]  # by member; a dry run has none

    @property
    def failure(self) -> PolyError | None:
        failed = []
        for name, member_run in self.runs.items():
            if member_run.exit_code:
                failed.append(f"{name} (exit code {member_run.exit_code})")
        return PolyError(f"failed in {text.listing(failed, len(failed))}") if failed else None


def as_json(result: RunResult) -> Json:
    if not result.runs:
        return describe.one_set(result.record, {member.name: {} for member in result.members})
    repos = {}
    for name, member_run in result.runs.items():
        repos[name] = {"exit_code": member_run.exit_code, "output": member_run.output}
    return describe.one_set(result.record, repos)


def run(ctx: Context, request: RunRequest, watcher: RunWatcher | None = None) -> RunResult:
    """Without a `watcher`, the end of each output is in the result."""
    if not request.argv:
        raise UsageError("no command was given", "git poly run -- CMD...")
    record = open_set(ctx, request.set)
    members = lookup.writable_named(record, request.members)
    if request.dry_run:
        return RunResult(record, members, {})

    lookup.require_healthy(record, members)
    ctx.configs_of(members)  # read them all at once, rather than in turn below
    if not user_commands.is_sandboxed(ctx, record):
        _require_program(record, members, request.argv[0])
    rewiring.put_back(ctx, record)
    for warning in wires.warnings_before_running(record, members):
        ctx.events.warn(warning)
    # By way of env, a program that one member lacks is that member's failure, with its message.
    argv = request.argv if "=" in request.argv[0] else ["env", "--", *request.argv]

    with SandboxSession(ctx, record, sandbox_choice.kind_for(ctx, record)) as session:

        def launch_for(member: Member, *, terminal: bool = False) -> Launch:
            launch = user_commands.launch_in(ctx, record, member, argv, output.UNBUFFERED)
            return session.wrap(launch, terminal=terminal)

        if watcher and ctx.asked_jobs == 1:
            has_terminal = os.isatty(0) and os.isatty(1)
            launches = {member: launch_for(member, terminal=has_terminal) for member in members}
            runs = _in_turn(record, launches, watcher)
        else:
            launches = {member: launch_for(member) for member in members}
            runs = _at_once(ctx, record, launches, watcher)
    return RunResult(record, members, runs)


def _require_program(record: Record, members: list[Member], program: str) -> None:
    if "/" in program or not members:
        return
    paths = (user_commands.search_path(record, member) for member in members)
    if not any(shutil.which(program, path=path) for path in paths):
        hint = "for shell syntax, use: git poly run -- sh -c 'COMMAND'"
        raise NotFoundError(f"'{program}' is not a program on PATH", hint)


def _in_turn(
    record: Record, launches: dict[Member, Launch], watcher: RunWatcher
) -> dict[str, MemberRun]:
    """Each member has the terminal while it runs."""

    def run_in(member: Member) -> MemberRun:
        watcher.give_terminal(member)
        launch = launches[member]
        env = {**member_environment(record), "PWD": launch.cwd, **launch.env}
        code = process.attach(launch.argv, cwd=launch.cwd, env=env, inherit=launch.inherit)
        if code == 128 + signal.SIGINT:
            raise KeyboardInterrupt
        return MemberRun(code)

    return parallel.for_each(run_in, launches, 1).require_all()


def _at_once(
    ctx: Context, record: Record, launches: dict[Member, Launch], watcher: RunWatcher | None
) -> dict[str, MemberRun]:
    """The programs write to files, because with a pipe a daemon could keep us waiting."""
    waiting = list(launches)
    running: dict[Member, _Running] = {}
    runs = {}
    changes = member_environment(record)
    if watcher:
        watcher.begin(waiting)

    def start(member: Member) -> _Running:
        log = opened.enter_context(tempfile.TemporaryFile("a+b"))  # noqa: SIM115 - the stack closes it
        follower = Follower(log, partial(watcher.show_output, member)) if watcher else None
        return _Running(process.start(launches[member], changes, output=log), log, follower)

    def end_the_rest() -> None:
        with process.uninterrupted():
            for each in running.values():
                process.end(each.child)

    with ExitStack() as opened:
        opened.callback(end_the_rest)
        while waiting or running:
            while waiting and len(running) < ctx.command_jobs:
                member = waiting.pop(0)
                running[member] = start(member)
            time.sleep(_PAUSE_SECONDS)
            for member, (child, log, follower) in list(running.items()):
                has_ended = child.poll() is not None
                if follower:
                    follower.catch_up(to_the_end=has_ended)
                if has_ended:
                    kept = None if watcher else output.end_of(log, _LONGEST_KEPT_OUTPUT)
                    runs[member] = MemberRun(process.exit_code(child), kept)
                    del running[member]
                    log.close()
    return {member.name: runs[member] for member in launches}
