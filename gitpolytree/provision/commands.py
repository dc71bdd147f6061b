"""Running installs and hooks: logged, with no input, and for a limited time."""

import os
import shlex
import sys
from collections.abc import Callable
from typing import NamedTuple

from gitpolytree import files, process, text
from gitpolytree.errors import PolyError
from gitpolytree.events import Events
from gitpolytree.model import Launch, Member, Record

_LOG_TAIL_BYTES = 4000


def without_virtualenv() -> dict[str, str | None]:
    """An active virtualenv belongs to another checkout, which an install would then change."""
    changes: dict[str, str | None] = {"VIRTUAL_ENV": None, "UV_PROJECT_ENVIRONMENT": None}
    if active := os.environ.get("VIRTUAL_ENV"):
        own = os.path.normpath(os.path.join(active, "bin"))
        path = [folder for folder in os.get_exec_path() if os.path.normpath(folder) != own]
        # If we are installed in it, it goes last, so that `git poly` is still found.
        path += [own] if own == os.path.dirname(sys.executable) else []
        changes["PATH"] = os.pathsep.join(path)
    return changes


def find_tool(program: str) -> str | None:
    """Preferably outside the active virtualenv, though a tool that is only there will do."""
    return process.which(program, without_virtualenv().get("PATH")) or process.which(program)


class Runner(NamedTuple):
    record: Record
    member: Member
    timeout: int
    events: Events
    wrap: Callable[[Launch], Launch]  # into the set's sandbox, if it has one

    def shell(self, label: str, command: str) -> None:
        self.run(label, ["sh", "-c", command], {})

    def run(self, label: str, argv: list[str], env: dict[str, str]) -> None:
        member = self.member
        launch = self.wrap(Launch(argv, self.record.environment(member) | env, member.path))
        log = self.record.member_state(member.name, "setup.log")
        os.makedirs(os.path.dirname(log), exist_ok=True)
        with open(log, "a+b", buffering=0) as out, self.events.step(member.name, label, log):
            out.write(os.fsencode(f"$ {shlex.join(argv)}\n"))
            start = out.tell()
            try:
                code = process.run(
                    launch.argv,
                    cwd=launch.cwd,
                    env={**without_virtualenv(), "PWD": launch.cwd, **launch.env},
                    inherit=launch.inherit,
                    stdout=out,
                    merge=True,
                    session=True,
                    timeout=self.timeout or None,
                ).code
                problem = f"failed with exit code {code}" if code else ""
            except process.TimedOutError as error:
                problem = f"{error} (poly.hookTimeout)"
            if problem:
                size = os.fstat(out.fileno()).st_size
                said = os.pread(out.fileno(), _LOG_TAIL_BYTES, max(start, size - _LOG_TAIL_BYTES))
                tail = text.tail(said.decode(errors="replace"))
                raise PolyError(f"{label} {problem}{tail}\n  the whole log: {files.shorten(log)}")
