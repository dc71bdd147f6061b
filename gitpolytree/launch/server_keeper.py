"""The process that starts the servers of one `git poly dev`, and ends them.

It runs apart from `dev` itself, so that the servers can outlive a `dev --detach`, and do not
outlive a `dev` that was killed. It holds the set's sandbox open meanwhile.
"""

import ctypes
import os
import sys
import time
from contextlib import suppress
from typing import NamedTuple

from gitpolytree import deferred, process, signals
from gitpolytree.errors import EXPECTED, explain
from gitpolytree.events import Events
from gitpolytree.launch import output, sandbox_choice, user_commands
from gitpolytree.launch.sandbox_session import SandboxSession
from gitpolytree.provision import env_values
from gitpolytree.provision.commands import member_environment
from gitpolytree.sets import lookup, marked_processes, servers
from gitpolytree.sets.context import Context
from gitpolytree.sets.model import Member, Record
from gitpolytree.sets.servers import ServerRun

_PAUSE_SECONDS = 0.2
_SET_CHILD_SUBREAPER = 36


class _Printing(Events):
    """`dev` shows what we print."""

    def note(self, text: str) -> None:
        print(text, flush=True)

    def warn(self, text: str) -> None:
        print(text, flush=True)


class _Kept(NamedTuple):
    member: Member
    run: ServerRun
    child: process.Child


def main(cwd: str, set_name: str, owner: int) -> None:
    """`owner` is the process whose end is the servers' too, or 0."""
    mark = os.environ.pop(marked_processes.VARIABLE)  # what a sandbox shares must not inherit it
    ctx = Context(cwd, _Printing())
    record = lookup.find(ctx, set_name)
    runs = {member: servers.last_run(record, member) for member in record.writable}
    ours = {member: run for member, run in runs.items() if run and run.keeper == mark}

    # A sandbox ends all that is inside it, and may share helpers of ours with other sessions.
    marks = {run.mark for run in ours.values()}
    if not user_commands.is_sandboxed(ctx, record):
        _adopt_orphans()
        marks.add(mark)

    asked_to_end = signals.Flag()
    session = SandboxSession(ctx, record, sandbox_choice.kind_for(ctx, record))
    with session:
        try:
            kept = [_start(ctx, record, member, run, session) for member, run in ours.items()]
            with signals.handling(signals.STOP, lambda _: asked_to_end.set()):
                while kept and not asked_to_end.is_set and owner in (0, os.getppid()):
                    time.sleep(_PAUSE_SECONDS)
                    kept = [each for each in kept if _goes_on(record, each)]
                    _reap_orphans(kept)
        finally:
            with process.uninterrupted():
                marked_processes.end(marks, servers.GRACE_SECONDS)
    for member, run in ours.items():
        _note_end(record, member, run, None)


def _start(
    ctx: Context, record: Record, member: Member, run: ServerRun, session: SandboxSession
) -> _Kept:
    env = {
        **output.UNBUFFERED,
        **env_values.usable(record, member, ctx.config_of(member)),
        "PORT": str(run.port),
    }
    # With a second line, the shell stays as the server's parent, and keeps the mark for it.
    argv = ["sh", "-c", f"{run.command}\nexit"]
    launch = session.wrap(user_commands.launch_in(ctx, record, member, argv, env))
    changes = {**member_environment(record), **marked_processes.variables(run.mark)}

    # Many servers take the end of their input as the sign to quit, so it never ends.
    endless_input, _ = os.pipe()
    with open(endless_input, "rb"), open(record.paths.member(member.name).server_log, "ab") as log:
        return _Kept(member, run, process.start(launch, changes, output=log, stdin=endless_input))


def _goes_on(record: Record, kept: _Kept) -> bool:
    """If the server has ended, or its member has been removed, this ends what it left behind."""
    member, run, child = kept
    if os.path.exists(record.paths.member(member.name).server):
        if child.poll() is None:
            return True
        # A command may put its server in the background, and return.
        if child.returncode == 0 and (
            marked_processes.bearing([run.mark]) or servers.answers(run.port)
        ):
            time.sleep(1)  # these checks cost more than the usual one
            return True
    marked_processes.end([run.mark], servers.GRACE_SECONDS)
    _note_end(record, member, run, process.exit_code(child))
    return False


def _note_end(record: Record, member: Member, run: ServerRun, exit_code: int | None) -> None:
    """Unless the member has gone, or a later `dev` has taken over."""
    if servers.last_run(record, member) == run:
        servers.write_run(record, member, run._replace(ended=True, exit_code=exit_code))


def _adopt_orphans() -> None:
    """On Linux, a daemon then stays our child when it leaves its parent."""
    if sys.platform == "linux":
        ctypes.CDLL(None).prctl(_SET_CHILD_SUBREAPER, 1, 0, 0, 0)


def _reap_orphans(kept: list[_Kept]) -> None:
    """Take the exit codes of adopted children, which would otherwise stay as zombies."""
    if sys.platform != "linux":
        return
    own = {each.child.pid for each in kept}
    with suppress(ChildProcessError):
        while ended := os.waitid(os.P_ALL, 0, os.WEXITED | os.WNOHANG | os.WNOWAIT):
            if ended.si_pid in own:
                return
            os.waitpid(ended.si_pid, 0)


if __name__ == "__main__":
    deferred.load_all()
    try:
        with signals.handling(signals.STOP, lambda _: sys.exit(0)):
            main(sys.argv[1], sys.argv[2], int(sys.argv[3]))
    except EXPECTED as failure:
        error = explain(failure)
        sys.exit(f"{error.message}\n{error.hint}".strip())
