"""Ending the agents that we launched on a set."""

import os
import signal
from contextlib import suppress

from gitpolytree import text
from gitpolytree.errors import PolyError
from gitpolytree.sets import marked_processes, running_agents
from gitpolytree.sets.marked_processes import Process
from gitpolytree.sets.model import Record
from gitpolytree.terminals import panes

_GRACE_SECONDS = 3  # for an agent to save its conversation


def stop_agents(record: Record, *, dry_run: bool) -> list[str]:
    """Returns the agents' names."""
    table = marked_processes.everyone()
    agents = running_agents.alive(record)
    if agents and not dry_run:
        _end(_with_children({agent.pid for agent in agents}, table))
        for agent in agents:
            panes.show_state(agent.pane, None)
    return [agent.name for agent in agents]


def _with_children(pids: set[int], table: list[Process]) -> list[Process]:
    """A child that has left its parent's session may be the window of another set's agent."""
    family = [each for each in table if each.pid in pids]
    for parent in family:  # the list grows as children are found
        children = (each for each in table if each.parent == parent.pid and each.pid not in pids)
        family += [child for child in children if child.session == parent.session]
    return [each for each in family if each.pid != os.getpid()]  # an agent may be running us


def _end(processes: list[Process]) -> None:
    known = {(each.pid, each.started) for each in processes}

    def remaining() -> list[Process]:
        return [each for each in marked_processes.everyone() if (each.pid, each.started) in known]

    marked_processes.ask_to_end(remaining())
    marked_processes.wait_for(remaining, _GRACE_SECONDS)
    for each in remaining():
        with suppress(ProcessLookupError, PermissionError):
            os.kill(each.pid, signal.SIGKILL)
    marked_processes.wait_for(remaining, _GRACE_SECONDS)

    if pids := [str(each.pid) for each in remaining()]:
        hint = f"it may be another user's: sudo kill {' '.join(pids)}"
        raise PolyError(f"could not end the process {text.listing(pids)}", hint)
