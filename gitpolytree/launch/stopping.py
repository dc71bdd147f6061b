"""Ending the agents that we launched on a set."""

import os
import signal
import time
from contextlib import suppress

from gitpolytree import running
from gitpolytree.errors import PolyError
from gitpolytree.sets import running_agents
from gitpolytree.sets.model import Record
from gitpolytree.terminals import panes

_GRACE_SECONDS = 3  # for an agent to save its conversation

StartTimes = dict[int, str]  # by process id, so that a later process of that id is never meant


def stop_agents(record: Record, *, dry_run: bool) -> list[str]:
    """Returns the agents' names."""
    agents = running_agents.alive(record)
    if agents and not dry_run:
        # The family is noted first, because children lose their parent when it ends.
        family = running.with_descendants([agent.pid for agent in agents])
        start_times = {pid: running_agents.start_time(pid) for pid in family}
        start_times |= {agent.pid: agent.start_time for agent in agents}
        start_times.pop(os.getpid(), None)  # the agent itself may have run this command

        survivors = _end(_end(start_times, signal.SIGTERM), signal.SIGKILL)
        if survivors:
            pids = ", ".join(str(pid) for pid in survivors)
            raise PolyError(f"these processes did not end: {pids}", "try again in a moment")
        for agent in agents:
            panes.show_state(agent.pane, None)
    return [agent.name for agent in agents]


def _end(processes: StartTimes, number: int) -> StartTimes:
    """Signal them and wait a while. Returns those that are left."""
    for pid in _alive(processes):
        with suppress(ProcessLookupError, PermissionError):
            os.kill(pid, number)
    deadline = time.monotonic() + _GRACE_SECONDS
    while (processes := _alive(processes)) and time.monotonic() < deadline:
        time.sleep(0.02)
    return processes


def _alive(processes: StartTimes) -> StartTimes:
    return {
        pid: started
        for pid, started in processes.items()
        if started and started == running_agents.start_time(pid)
    }
