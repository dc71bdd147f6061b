"""`git poly run`: run one command in each writable member."""

import os
import shutil
import signal
import threading
from collections.abc import Callable, Sequence
from typing import NamedTuple

from gitpolytree import files, parallel, process, text
from gitpolytree.access.reading import open_set
from gitpolytree.errors import NotFoundError, PolyError, UsageError
from gitpolytree.provision.commands import without_virtualenv
from gitpolytree.sets import describe, lookup
from gitpolytree.sets.context import Context
from gitpolytree.sets.model import Member, Record
from gitpolytree.sets.stored import Json

_LONGEST_KEPT_OUTPUT = 1 << 20

# Called for each member in the set's order, with the file that holds its output. When a member
# gets the terminal instead, it is called beforehand, with no file.
ShowOutput = Callable[[Member, str | None], None]


class RunRequest(NamedTuple):
    argv: Sequence[str]
    set: str | None = None
    members: Sequence[str] = ()  # by default, every writable one
    keep_output: bool = False  # put the end of each output in the result
    dry_run: bool = False


class MemberRun(NamedTuple):
    exit_code: int
    output: str | None = None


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


def run(ctx: Context, request: RunRequest, show: ShowOutput) -> RunResult:
    if not request.argv:
        raise UsageError("no command was given", "git poly run -- CMD...")
    record = open_set(ctx, request.set)
    members = lookup.writable_named(record, request.members)
    if request.dry_run:
        return RunResult(record, members, {})

    lookup.require_healthy(record, members)
    argv = _runnable(request.argv)
    if ctx.asked_jobs == 1 and not request.keep_output:
        runs = _in_turn(record, members, argv, show)
    else:
        runs = _at_once(ctx, record, members, argv, show, keep_output=request.keep_output)
    return RunResult(record, members, runs)


def _runnable(argv: Sequence[str]) -> list[str]:
    program = argv[0]
    if "/" not in program:
        if not shutil.which(program, path=without_virtualenv().get("PATH")):
            hint = "for shell syntax, use: git poly run -- sh -c 'COMMAND'"
            raise NotFoundError(f"'{program}' is not a program on PATH", hint)
        return list(argv)
    if "=" in program:  # env would take it for a variable
        return list(argv)
    # By way of env, a script that one member lacks is that member's failure, with its message.
    return ["env", "--", *argv]


def _environment(record: Record, member: Member) -> process.Env:
    return {**without_virtualenv(), **record.environment(member), "PWD": member.path}


def _in_turn(
    record: Record, members: list[Member], argv: list[str], show: ShowOutput
) -> dict[str, MemberRun]:
    """Each member has the terminal while it runs."""

    def run_in(member: Member) -> MemberRun:
        show(member, None)
        code = process.attach(argv, cwd=member.path, env=_environment(record, member))
        if code == 128 + signal.SIGINT:
            raise KeyboardInterrupt
        return MemberRun(code)

    return parallel.for_each(run_in, members, 1).require_all()


def _at_once(
    ctx: Context,
    record: Record,
    members: list[Member],
    argv: list[str],
    show: ShowOutput,
    *,
    keep_output: bool,
) -> dict[str, MemberRun]:
    """An output is shown as soon as its member, and all those before it, have ended."""
    not_shown = list(members)
    ended = set()
    showing = threading.Lock()

    def log_of(member: Member) -> str:
        return os.path.join(folder, member.name)

    def run_in(member: Member) -> MemberRun:
        with open(log_of(member), "ab") as log, ctx.events.step(member.name, "running"):
            result = process.run(
                argv,
                cwd=member.path,
                env=_environment(record, member),
                stdout=log,
                merge_stderr=True,
                own_session=True,
            )
        with showing:
            ended.add(member.name)
            while not_shown and not_shown[0].name in ended:
                ready = not_shown.pop(0)
                show(ready, log_of(ready))
        return MemberRun(result.code, _end_of(log_of(member)) if keep_output else None)

    with files.temporary_folder() as folder:
        return parallel.for_each(run_in, members, ctx.command_jobs).require_all()


def _end_of(path: str) -> str:
    with open(path, "rb") as file:
        file.seek(max(0, os.path.getsize(path) - _LONGEST_KEPT_OUTPUT))
        return file.read().decode(errors="replace")
