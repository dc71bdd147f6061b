"""Which of the agents that we launched are still running. Each has a file, named by process id."""

import os
import sys

from gitpolytree import files, process
from gitpolytree.sets.model import Record

# Where these are in /proc/PID/stat, counted from the end of the program's name.
_STATE_FIELD = 0
_START_TIME_FIELD = 19


def running(record: Record) -> dict[int, str]:
    """The name of each running agent, by process id."""
    found = {}
    for pid in _registered(record):
        agent, _, started = files.read_text(_file(record, pid)).rpartition("\n")
        if started and started == _start_time(pid):
            found[pid] = agent
    return found


def register(record: Record, pid: int, agent: str) -> None:
    """Note a new agent, and forget those that have ended."""
    for ended in set(_registered(record)) - set(running(record)):
        files.discard(_file(record, ended))
    files.write(_file(record, pid), f"{agent}\n{_start_time(pid)}")


def _registered(record: Record) -> list[int]:
    return [int(name) for name in files.names_in(record.paths.agents) if name.isdecimal()]


def _file(record: Record, pid: int) -> str:
    return os.path.join(record.paths.agents, str(pid))


def _start_time(pid: int) -> str:
    """This tells a process from a later one with the same id. It is empty once it has ended."""
    if sys.platform != "linux":
        argv = ["ps", "-o", "lstart=", "-p", str(pid)]
        return process.run(argv, env={"TZ": "UTC", "LC_ALL": "C"}).text
    try:
        fields = files.read_text(f"/proc/{pid}/stat").rpartition(")")[2].split()
    except ProcessLookupError:
        return ""
    if not fields or fields[_STATE_FIELD] == "Z":
        return ""
    return fields[_START_TIME_FIELD]
