"""Running installs and hooks: logged, with no input, and for a limited time."""

import os
import shlex
import shutil
from collections.abc import Callable, Mapping
from typing import BinaryIO, NamedTuple

from gitpolytree import files, locks, process, text
from gitpolytree.config.settings import Config
from gitpolytree.errors import PolyError
from gitpolytree.events import Events
from gitpolytree.process import Env, Launch
from gitpolytree.provision import compose, env_values, inherited
from gitpolytree.sets.model import Member, Record

_LOG_TAIL_BYTES = 4000


def clean_environment(record: Record) -> Env:
    """The changes to our environment for anything that runs in the set."""
    clones = [member.clone for member in record.members]
    undone = inherited.undone(clones, record.paths.folder)
    return {**undone, compose.VARIABLE: None, **compose.for_agents(record)}


def member_environment(record: Record) -> Env:
    """As `clean_environment`, for a command that is also given `member_variables`."""
    return {**clean_environment(record), compose.VARIABLE: None}


def member_variables(record: Record, member: Member, config: Config) -> dict[str, str]:
    """What a command that runs in one member is told."""
    return {
        **compose.for_member(record, member),
        **env_values.to_export(record, member, config),
        **record.environment(member),
    }


def find_tool(program: str, changes: Env) -> str | None:
    """Preferably on the changed PATH, though a tool that is only on ours will do."""
    found = shutil.which(program, path=changes.get("PATH")) or shutil.which(program)
    return os.path.abspath(found) if found else None


class Runner(NamedTuple):
    """Runs commands in one member."""

    record: Record
    member: Member
    config: Config
    events: Events
    wrap: Callable[[Launch], Launch]  # puts a command into the set's sandbox, if it has one
    find_in_image: Callable[[str], str | None] | None  # if that sandbox is a container
    is_sandboxed: bool

    @property
    def in_container(self) -> bool:
        return self.find_in_image is not None

    def shell(self, label: str, command: str, *, folder: str = "") -> None:
        self.run(label, ["sh", "-c", command], {}, folder=folder)

    def find(self, program: str) -> str | None:
        """What to run for a tool, or None if it is not installed. An image has its own tools."""
        if self.find_in_image:
            return self.find_in_image(program)
        return find_tool(program, clean_environment(self.record))

    def run(
        self,
        label: str,
        argv: list[str],
        env: Mapping[str, str],
        *,
        folder: str = "",
        is_probe: bool = False,
    ) -> None:
        """`folder` is where in the member it runs. A probe's output is only for us to read."""
        member = self.member
        variables = {**self._variables(), **env}
        launch = self.wrap(Launch(argv, variables, os.path.join(member.path, folder).rstrip("/")))

        log_path = self.record.paths.member(member.name).setup_log
        os.makedirs(os.path.dirname(log_path), exist_ok=True)
        with open(log_path, "a+b", buffering=0) as log:
            log.write(os.fsencode(f"$ {shlex.join(argv)}\n"))
            start = log.tell()
            with self.events.step(member.name, label, None if is_probe else log_path):
                problem = self._attempt(launch, log)
            if problem:
                where = f"\n  the whole log: {files.shorten(log_path)}"
                raise PolyError(f"{label} {problem}{_end_of(log, start)}{where}")

    def environment(self, program: str, cwd: str) -> Env:
        """The changes with which `run` starts the program, when there is no sandbox."""
        return {**self._changes(program), "PWD": cwd, **self._variables()}

    def _variables(self) -> dict[str, str]:
        # We hold the set's lock meanwhile, so a `git poly` in the command must not wait for it.
        return {**member_variables(self.record, self.member, self.config), locks.CALLED_BY_US: "1"}

    def _changes(self, program: str) -> Env:
        """A tool from an environment that we left may need its neighbours, as npm needs node."""
        changes = member_environment(self.record)
        path, folder = changes.get("PATH"), os.path.dirname(program)
        if path and folder in os.get_exec_path() and folder not in path.split(os.pathsep):
            return {**changes, "PATH": f"{path}{os.pathsep}{folder}"}
        return changes

    def _attempt(self, launch: Launch, log: BinaryIO) -> str | None:
        """What went wrong, if anything did."""
        try:
            result = process.run(
                launch.argv,
                cwd=launch.cwd,
                env={**self._changes(launch.argv[0]), "PWD": launch.cwd, **launch.env},
                inherit=launch.inherit,
                stdout=log,
                merge_stderr=True,
                own_session=True,
                timeout=self.config.number("hookTimeout") or None,
            )
        except process.TimedOutError as error:
            return f"{error} (poly.hookTimeout)"
        return f"failed with exit code {result.code}" if result.code else None


def _end_of(log: BinaryIO, start: int) -> str:
    """The last lines that were written after `start`."""
    size = os.fstat(log.fileno()).st_size
    said = os.pread(log.fileno(), _LOG_TAIL_BYTES, max(start, size - _LOG_TAIL_BYTES))
    return text.tail(said.decode(errors="replace"))
