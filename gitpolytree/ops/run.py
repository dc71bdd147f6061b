"""Run one command in each writable member."""

import signal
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
    members = lookup.healthy_writable(record)
    plain = without_virtualenv()
    if "/" not in argv[0] and not process.which(argv[0], plain.get("PATH")):
        hint = "for shell syntax, use: git poly run -- sh -c 'COMMAND'"
        raise NotFoundError(f"'{argv[0]}' is not a program on PATH", hint)
    # By way of env, a script that one member lacks is that member's failure, with its message.
    command = ["env", "--", *argv] if "/" in argv[0] and "=" not in argv[0] else argv
    codes: dict[str, int] = {}
    waiting, turn = list(reversed(members)), threading.Lock()

    def environment(member: Member) -> process.Env:
        return {**plain, **record.environment(member), "PWD": member.path}

    def on_terminal(member: Member) -> None:
        show(member, None)
        codes[member.name] = process.attach(command, cwd=member.path, env=environment(member))
        if codes[member.name] == 128 + signal.SIGINT:
            raise KeyboardInterrupt

    def captured(member: Member) -> None:
        with open(f"{scratch}/{member.name}", "ab") as out, ctx.events.step(member.name, "running"):
            env = environment(member)
            result = process.run(
                command, cwd=member.path, env=env, stdout=out, merge=True, session=True
            )
        with turn:
            codes[member.name] = result.code
            while waiting and waiting[-1].name in codes:
                ready = waiting.pop()
                show(ready, f"{scratch}/{ready.name}")

    with files.temporary_folder() as scratch:
        parallel.run_all(
            on_terminal if attached else captured, members, 1 if attached else ctx.command_jobs
        )
    return {member.name: codes[member.name] for member in members}
