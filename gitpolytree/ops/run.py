"""Run one command in each writable member."""

import os
import threading
from collections.abc import Callable, Sequence

from gitpolytree import files, parallel, process
from gitpolytree.errors import NotFoundError
from gitpolytree.model import Member, Record
from gitpolytree.ops import lookup
from gitpolytree.ops.context import Context
from gitpolytree.provision.commands import without_virtualenv

Show = Callable[[Member, str | None], None]


def run(
    ctx: Context, record: Record, argv: Sequence[str], show: Show, attached: bool
) -> dict[str, int]:
    """Exit codes by member. `show` gets each member in order, with the file of its output.

    When `attached`, members take turns on the terminal, and `show` is called first with no file.
    """
    members = record.writable
    for member in members:
        lookup.require_healthy(record, member)
    if "/" not in argv[0] and not process.which(argv[0]):
        hint = "for shell syntax, use: git poly run -- sh -c 'COMMAND'"
        raise NotFoundError(f"'{argv[0]}' is not a program on PATH", hint)
    codes: dict[str, int] = {}
    waiting, turn = list(reversed(members)), threading.Lock()

    def execute(member: Member) -> None:
        env = {**without_virtualenv(), **record.environment(member), "PWD": member.path}
        runnable = "/" not in argv[0] or process.which(os.path.join(member.path, argv[0]))
        if attached:
            show(member, None)
            codes[member.name] = process.attach(argv, cwd=member.path, env=env) if runnable else 127
            if codes[member.name] == 130:
                raise KeyboardInterrupt
            return
        with (
            open(os.path.join(scratch, member.name), "ab") as out,
            ctx.events.step(member.name, "running"),
        ):
            code = (
                process.run(
                    argv, cwd=member.path, env=env, stdout=out, merge=True, session=True
                ).code
                if runnable
                else 127
            )
        with turn:
            codes[member.name] = code
            while waiting and waiting[-1].name in codes:
                show(waiting[-1], os.path.join(scratch, waiting.pop().name))

    with files.temporary_folder() as scratch:
        parallel.run_all(execute, members, 1 if attached else ctx.asked_jobs or max(ctx.jobs, 8))
    return {member.name: codes[member.name] for member in members}
