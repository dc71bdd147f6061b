"""Running installs and hooks: logged, with no input, and for a limited time."""

import os
import shlex
import shutil
import sys
from collections.abc import Callable, Mapping
from typing import BinaryIO, NamedTuple

from gitpolytree import files, locks, process, text
from gitpolytree.errors import PolyError
from gitpolytree.events import Events
from gitpolytree.process import Launch
from gitpolytree.sets.model import Member, Record

_LOG_TAIL_BYTES = 4000


def without_virtualenv() -> dict[str, str | None]:
    """Changes to the environment that leave an active virtualenv, which is another checkout's."""
    changes: dict[str, str | None] = {"VIRTUAL_ENV": None, "UV_PROJECT_ENVIRONMENT": None}
    active = os.environ.get("VIRTUAL_ENV")
    if not active:
        return changes

    its_bin = os.path.normpath(os.path.join(active, "bin"))
    path = [folder for folder in os.get_exec_path() if os.path.normpath(folder) != its_bin]
    if its_bin == os.path.dirname(sys.executable):
        # We are installed in it, so it goes last and `git poly` is still found.
        path.append(its_bin)
    changes["PATH"] = os.pathsep.join(path)
    return changes


def find_tool(program: str) -> str | None:
    """Preferably outside the active virtualenv, though a tool that is only there will do."""
    found = shutil.which(program, path=without_virtualenv().get("PATH")) or shutil.which(program)
    return os.path.abspath(found) if found else None


class Runner(NamedTuple):
    """Runs commands in one member."""

    record: Record
    member: Member
    timeout: int  # in seconds; 0 is no limit
    events: Events
    wrap: Callable[[Launch], Launch]  # puts a command into the set's sandbox, if it has one
    in_container: bool

    def shell(self, label: str, command: str) -> None:
        self.run(label, ["sh", "-c", command], {})

    def run(self, label: str, argv: list[str], env: Mapping[str, str]) -> None:
        member = self.member
        # We hold the set's lock meanwhile, so a `git poly` in the command must not wait for it.
        variables = {**self.record.environment(member), locks.CALLED_BY_US: "1", **env}
        launch = self.wrap(Launch(argv, variables, member.path))

        log_path = self.record.paths.member(member.name).setup_log
        os.makedirs(os.path.dirname(log_path), exist_ok=True)
        with open(log_path, "a+b", buffering=0) as log:
            log.write(os.fsencode(f"$ {shlex.join(argv)}\n"))
            start = log.tell()
            with self.events.step(member.name, label, log_path):
                problem = self._attempt(launch, log)
            if problem:
                where = f"\n  the whole log: {files.shorten(log_path)}"
                raise PolyError(f"{label} {problem}{_end_of(log, start)}{where}")

    def _attempt(self, launch: Launch, log: BinaryIO) -> str | None:
        """What went wrong, if anything did."""
        try:
            result = process.run(
                launch.argv,
                cwd=launch.cwd,
                env={**without_virtualenv(), "PWD": launch.cwd, **launch.env},
                inherit=launch.inherit,
                stdout=log,
                merge_stderr=True,
                own_session=True,
                timeout=self.timeout or None,
            )
        except process.TimedOutError as error:
            return f"{error} (poly.hookTimeout)"
        return f"failed with exit code {result.code}" if result.code else None


def _end_of(log: BinaryIO, start: int) -> str:
    """The last lines that were written after `start`."""
    size = os.fstat(log.fileno()).st_size
    said = os.pread(log.fileno(), _LOG_TAIL_BYTES, max(start, size - _LOG_TAIL_BYTES))
    return text.tail(said.decode(errors="replace"))
