"""Saying which processes are still using what is to be removed."""

import time
from collections.abc import Sequence

from gitpolytree import running, text
from gitpolytree.running import RunningProcess
from gitpolytree.sets import running_agents, servers
from gitpolytree.sets.model import Record

_PAUSE_SECONDS = 0.1
_LONGEST_COMMAND = 60


def agents(record: Record) -> list[str]:
    found = running_agents.running(record)
    return [f"{agent} is still running there (process {pid})" for pid, agent in found.items()]


def others(record: Record, folders: Sequence[str], patience: float = _PAUSE_SECONDS) -> list[str]:
    """Those that last for `patience` seconds. A prompt's `git status` is no reason to refuse."""
    deadline = time.monotonic() + patience
    found = running.inside(folders)
    if found:
        launched = running_agents.running(record)
        found = [each for each in found if each.pid not in launched]
    while found and time.monotonic() < deadline:
        time.sleep(_PAUSE_SECONDS)
        still_there = {each.pid for each in running.inside(folders)}
        found = [each for each in found if each.pid in still_there]
    return _in_words(record, found)


def _in_words(record: Record, found: list[RunningProcess]) -> list[str]:
    """All the processes of one of our servers are one line, which says how to end them."""
    of_server = servers.members_by_process(record) if found else {}
    stop = text.command("stop", record.name)
    lines = []
    for each in found:
        if each.pid in of_server:
            lines.append(f"{of_server[each.pid]}'s server is still running; `{stop}` ends it")
        else:
            lines.append(f"`{_command(each)}` is still running there (process {each.pid})")
    return list(dict.fromkeys(lines))


def _command(found: RunningProcess) -> str:
    line = " ".join(" ".join(found.argv).split())
    return line if len(line) <= _LONGEST_COMMAND else f"{line[:_LONGEST_COMMAND]}..."
