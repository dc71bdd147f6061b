"""Which agents that we launched are still running."""

import sys

from gitpolytree import files, process
from gitpolytree.model import Record


def _birth(pid: str) -> str:
    """When a process began, which tells it from a later one with the same id."""
    if sys.platform != "linux":
        return process.run(
            ["ps", "-o", "lstart=", "-p", pid], env={"TZ": "UTC", "LC_ALL": "C"}
        ).text
    try:
        fields = files.read_text(f"/proc/{pid}/stat").rpartition(")")[2].split()
    except ProcessLookupError:
        return ""
    return fields[19] if fields and fields[0] != "Z" else ""


def register(record: Record, pid: int, agent: str) -> None:
    for name in set(files.names_in(record.state("agents"))) - set(map(str, agents(record))):
        if name.isdecimal():
            files.discard(record.state("agents", name))
    files.write(record.state("agents", str(pid)), f"{agent}\n{_birth(str(pid))}")


def agents(record: Record) -> dict[int, str]:
    """The running agents' names by process id."""
    running = {}
    for pid in filter(str.isdecimal, files.names_in(record.state("agents"))):
        agent, _, birth = files.read_text(record.state("agents", pid)).rpartition("\n")
        if birth and birth == _birth(pid):
            running[int(pid)] = agent
    return running
