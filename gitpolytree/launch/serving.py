"""Starting servers by way of their keeper, and watching what they do."""

import os
import time
from collections.abc import Callable, Mapping, Sequence
from contextlib import ExitStack
from functools import partial
from typing import NamedTuple, Self

from gitpolytree import files, locks, process, text
from gitpolytree.errors import PolyError
from gitpolytree.launch import output
from gitpolytree.launch.output import Follower, ShowOutput
from gitpolytree.process import Launch
from gitpolytree.sets import marked_processes, servers
from gitpolytree.sets.context import Context
from gitpolytree.sets.model import Member, Record
from gitpolytree.sets.servers import ServerRun

_KEEPER = "gitpolytree.launch.server_keeper"
_SECONDS_TO_ANSWER = 20
_LOG_TAIL_BYTES = 4000


class Watcher(NamedTuple):
    begin: Callable[[Sequence[Member]], None] = lambda _members: None
    show_output: ShowOutput = lambda _member, _piece: None
    show_url: Callable[[Member, str], None] = lambda _member, _url: None
    end_line: Callable[[], None] = lambda: None  # before we say something among the output


class Serving:
    """A context manager for the servers of one `dev`. Leaving it ends them, unless detached."""

    def __init__(self, ctx: Context, record: Record, watcher: Watcher, *, detach: bool) -> None:
        self.failures: list[PolyError] = []
        self._ctx = ctx
        self._record = record
        self._watcher = watcher
        self._detach = detach
        self._runs: dict[Member, ServerRun] = {}
        self._alive: list[Member] = []
        self._silent: list[Member] = []  # those that have not answered yet
        self._followers: list[Follower] = []
        self._keeper: process.Child | None = None
        self._opened = ExitStack()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, kind: type[BaseException] | None, *_: object) -> None:
        with self._opened:
            if self._detach and self._alive and not kind:
                return
            with process.uninterrupted():
                servers.end_runs(self._record, list(self._runs.values()))
            self._pass_on_output(to_the_end=True)

    def start(self, commands: Mapping[Member, str]) -> None:
        self._watcher.begin(list(commands))
        keeper_mark = marked_processes.new_mark()
        for member, command in commands.items():
            log = self._record.paths.member(member.name).server_log
            files.write(log, "", mode=0o600)
            if not self._detach:
                file = self._opened.enter_context(open(log, "rb"))  # noqa: SIM115 - the stack closes it
                self._followers.append(Follower(file, partial(self._watcher.show_output, member)))
            run = ServerRun(command, member.port or 0, marked_processes.new_mark(), keeper_mark)
            servers.write_run(self._record, member, run)
            self._runs[member] = run
        self._alive, self._silent = list(commands), list(commands)

        said = self._opened.enter_context(process.scratch_file())
        self._followers.append(Follower(said, self._repeat_keeper))
        owner = 0 if self._detach else os.getpid()
        argv = [*process.PYTHON_MODULE, _KEEPER, self._ctx.cwd, self._record.name, str(owner)]
        launch = Launch(argv, marked_processes.variables(keeper_mark), "/")
        self._keeper = process.start(launch, {locks.CALLED_BY_US: None}, output=said)

    def watch(self) -> None:
        """Until all have ended or, if they are detached, until all have answered."""
        assert self._keeper
        deadline: float | None = time.monotonic() + _SECONDS_TO_ANSWER
        while self._alive and (self._silent or not self._detach):
            keeper_code = self._keeper.poll()
            self._pass_on_output()
            self._look_at_servers()
            if keeper_code is not None:
                self._note_keepers_end(keeper_code)
            elif deadline and time.monotonic() > deadline:
                deadline = None
                self._name_the_silent()
                if self._detach:
                    return
            time.sleep(output.PAUSE_SECONDS)

    def _pass_on_output(self, *, to_the_end: bool = False) -> None:
        for follower in self._followers:
            follower.catch_up(to_the_end=to_the_end)

    def _repeat_keeper(self, piece: bytes) -> None:
        self._ctx.events.warn(piece.decode(errors="replace").rstrip())

    def _look_at_servers(self) -> None:
        for member in list(self._alive):
            run = servers.last_run(self._record, member)
            if run != self._runs[member]:
                self._alive.remove(member)
                self._note_end(member, run.exit_code if run else None)
            elif member in self._silent and servers.answers(self._runs[member].port):
                self._silent.remove(member)
                self._watcher.show_url(member, servers.url_of(member) or "")
        self._silent = [member for member in self._silent if member in self._alive]

    def _note_end(self, member: Member, exit_code: int | None) -> None:
        self._pass_on_output(to_the_end=True)
        self._watcher.end_line()
        log = self._record.paths.member(member.name).server_log
        if exit_code is None:
            self._ctx.events.note(f"{member.name}: the server was stopped")
            return
        if exit_code == 0 and member not in self._silent:
            self._ctx.events.note(f"{member.name}: the server has ended")
            return

        how = f"failed with exit code {exit_code}"
        if exit_code == 0:
            how = f"ended before it answered on port {member.port}"
        message = f"{member.name}: the server {how}"
        if self._detach:
            with open(log, "rb") as file:
                message += text.tail(output.end_of(file, _LOG_TAIL_BYTES))
        if exit_code == 0:
            self._ctx.events.warn(message)
            return
        if self._alive and not self._detach:
            self._ctx.events.warn(f"{message}; the others keep running")
        self.failures.append(PolyError(message, f"its output is in {files.shorten(log)}"))

    def _note_keepers_end(self, exit_code: int) -> None:
        if exit_code and self._alive:
            names = text.listing(member.name for member in self._alive)
            self.failures.append(PolyError(f"could not keep {names} running"))
        self._alive = []

    def _name_the_silent(self) -> None:
        for member in self._silent:
            self._watcher.end_line()
            self._ctx.events.warn(
                f"{member.name}: nothing answers on port {member.port} yet; if its server "
                "ignores PORT, give it {port} in poly.dev"
            )
