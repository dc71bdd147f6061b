"""The agents that we launched on a set, and what each is doing.

Each has a file, named by the process id of the `git poly` that launched it. A file counts only
while its process lives, so nothing has to be cleared up after a crash.
"""

import os
import sys
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from enum import StrEnum
from typing import NamedTuple

from gitpolytree import files, locks, process, procfs
from gitpolytree.sets import stored
from gitpolytree.sets.model import Record
from gitpolytree.sets.stored import Fields, UnreadableError


class AgentState(StrEnum):
    RUNNING = "running"  # it has reported nothing
    WORKING = "working"
    WAITING = "waiting"
    DONE = "done"


class AgentStatus(NamedTuple):
    name: str
    state: AgentState
    since: float


class Pane(NamedTuple):
    """An agent's place in a terminal multiplexer."""

    program: str  # tmux or zellij
    server: str  # tmux's socket, or zellij's session
    id: str


class Launched(NamedTuple):
    launcher: int
    name: str
    pid: int  # the agent's, or the launcher's while it is starting
    start_time: str
    state: AgentState = AgentState.RUNNING
    since: float = 0
    is_starting: bool = False
    has_task: bool = False  # it was given the set's recorded task
    pane: Pane | None = None

    def is_alive(self) -> bool:
        return bool(self.start_time) and self.start_time == start_time(self.pid)


def alive(record: Record) -> list[Launched]:
    """Oldest first, and with those that are still starting."""
    found = (_read(record, name) for name in files.names_in(record.paths.agents))
    living = [agent for agent in found if agent and agent.is_alive()]
    return sorted(living, key=lambda agent: agent.since)


def running(record: Record) -> dict[int, str]:
    """The name of each running agent, by process id."""
    return {agent.pid: agent.name for agent in alive(record) if not agent.is_starting}


def states(record: Record) -> list[AgentStatus]:
    started = (agent for agent in alive(record) if not agent.is_starting)
    return [AgentStatus(agent.name, agent.state, agent.since) for agent in started]


def launched_by(record: Record, launcher: int) -> Launched | None:
    """It may have ended."""
    return _read(record, f"{launcher}.json")


def announce(record: Record, name: str, pane: Pane | None, *, only_if_first: bool) -> bool:
    """Note that this process is starting an agent. False if another was there first."""
    with _locked(record):
        for file_name in files.names_in(record.paths.agents):
            other = _read(record, file_name)
            if not (other and other.is_alive()):
                files.discard(os.path.join(record.paths.agents, file_name))
            elif only_if_first:
                return False
        pid = os.getpid()
        agent = Launched(pid, name, pid, start_time(pid), since=time.time(), pane=pane)
        _write(record, agent._replace(is_starting=True))
    return True


def register(record: Record, pid: int, *, has_task: bool) -> None:
    """Note the process of the agent that this process announced."""

    def started(agent: Launched) -> Launched:
        agent = agent._replace(pid=pid, start_time=start_time(pid))
        return agent._replace(is_starting=False, has_task=has_task)

    _change(record, os.getpid(), started)


def set_state(record: Record, launcher: int, state: AgentState) -> bool:
    """Returns whether that is news."""

    def changed(agent: Launched) -> Launched:
        return agent if agent.state is state else agent._replace(state=state, since=time.time())

    return _change(record, launcher, changed)


def _change(record: Record, launcher: int, change: Callable[[Launched], Launched]) -> bool:
    with _locked(record):
        before = launched_by(record, launcher)
        if not before or (after := change(before)) == before:
            return False
        _write(record, after)
    return True


@contextmanager
def _locked(record: Record) -> Iterator[None]:
    os.makedirs(record.paths.agents, exist_ok=True)
    with locks.hold(record.paths.agents):
        yield


def _write(record: Record, agent: Launched) -> None:
    pane = agent.pane
    data = {
        "name": agent.name,
        "pid": agent.pid,
        "start_time": agent.start_time,
        "state": agent.state,
        "since": agent.since,
        "starting": agent.is_starting,
        "has_task": agent.has_task,
        "pane": pane and {"program": pane.program, "server": pane.server, "id": pane.id},
    }
    stored.write(os.path.join(record.paths.agents, f"{agent.launcher}.json"), data, durable=False)


def _read(record: Record, file_name: str) -> Launched | None:
    number = file_name.removesuffix(".json")
    if not number.isdecimal():
        return None
    path = os.path.join(record.paths.agents, file_name)
    try:
        return stored.read(path, lambda fields: _load(int(number), fields))
    except UnreadableError:  # a power cut may empty the file, and has then ended the agent too
        return None


def _load(launcher: int, fields: Fields) -> Launched:
    pane = None
    if fields.optional("pane", dict):
        place = fields.child("pane")
        pane = Pane(place.get("program", str), place.get("server", str), place.get("id", str))
    return Launched(
        launcher=launcher,
        name=fields.get("name", str),
        pid=fields.get("pid", int),
        start_time=fields.get("start_time", str),
        state=fields.choice("state", AgentState),
        since=fields.time("since"),
        is_starting=fields.flag("starting"),
        has_task=fields.flag("has_task"),
        pane=pane,
    )


def start_time(pid: int) -> str:
    """This tells a process from a later one with the same id. It is empty once it has ended."""
    if sys.platform != "linux":
        argv = ["ps", "-o", "lstart=", "-p", str(pid)]
        return process.run(argv, env={"TZ": "UTC", "LC_ALL": "C"}).text
    stat = procfs.stat(pid)
    return stat.started if stat else ""
