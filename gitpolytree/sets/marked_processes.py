"""Finding and ending all that a server or a creation has started, however its parents have fared.

A process id is of no use for that: ids are used again, and children leave their process group.
So each has a random mark in its environment, which its children inherit.
"""

import os
import re
import signal
import sys
import time
from collections.abc import Callable, Collection, Iterable
from contextlib import suppress
from typing import NamedTuple

from gitpolytree import files, process, procfs

VARIABLE = "POLY_SERVER"

_MARK = re.compile(rf"(?:^|[\0 ]){VARIABLE}=([0-9a-f]+)")
_PAUSE_SECONDS = 0.05
_KILL_SECONDS = 5


class Process(NamedTuple):
    pid: int
    started: str  # tells it from a later process with the same id
    parent: int
    session: int
    mark: str | None


def new_mark() -> str:
    return os.urandom(12).hex()


def variables(mark: str) -> dict[str, str]:
    """What to add to the environment of a process that is to bear the mark."""
    return {VARIABLE: mark}


def everyone() -> list[Process]:
    return _from_proc() if sys.platform == "linux" else _from_ps()


def bearing(marks: Collection[str]) -> list[Process]:
    return [each for each in everyone() if each.mark in marks]


def end(marks: Collection[str], patience: float) -> list[int]:
    """Ask them and their offspring to end, and kill what is left after `patience` seconds.

    Returns the ids of those that are still there, such as another user's.
    """
    known: set[tuple[int, str]] = set()  # a child is remembered, since its parent may end first

    def remaining() -> list[Process]:
        table = everyone()
        roots = [each for each in table if each.mark in marks or (each.pid, each.started) in known]
        found = _with_offspring(roots, table)
        known.update((each.pid, each.started) for each in found)
        return [each for each in found if each.pid != os.getpid()]

    ask_to_end(remaining())
    wait_for(remaining, patience)

    deadline = time.monotonic() + _KILL_SECONDS
    while (left := remaining()) and time.monotonic() < deadline:
        _send(left, signal.SIGKILL)
        time.sleep(_PAUSE_SECONDS)
    return [each.pid for each in left]


def ask_to_end(processes: Collection[Process]) -> None:
    _send(processes, signal.SIGTERM)
    _send(processes, signal.SIGCONT)  # a suspended process would not hear it


def wait_for(remaining: Callable[[], list[Process]], seconds: float) -> None:
    deadline = time.monotonic() + seconds
    while remaining() and time.monotonic() < deadline:
        time.sleep(_PAUSE_SECONDS)


def _send(processes: Iterable[Process], number: int) -> None:
    for each in processes:
        with suppress(ProcessLookupError, PermissionError):
            os.kill(each.pid, number)


def _with_offspring(roots: list[Process], table: list[Process]) -> list[Process]:
    """Some programs, such as nginx, overwrite their environment, and lose the mark with it."""
    found = {each.pid: each for each in roots}
    while True:
        related = [each for each in table if each.parent in found or each.session in found]
        new = {each.pid: each for each in related if each.pid not in found}
        if not new:
            return list(found.values())
        found |= new


def _mark_in(environment: str) -> str | None:
    match = _MARK.search(environment)
    return match[1] if match else None


def _from_proc() -> list[Process]:
    table = []
    for pid in procfs.pids():
        mark = None
        with suppress(OSError):  # it is another user's
            mark = _mark_in(files.read_text(f"/proc/{pid}/environ").replace(" ", "_"))
        if stat := procfs.stat(pid):
            table.append(Process(pid, stat.started, stat.parent, stat.session, mark))
    return table


def _from_ps() -> list[Process]:
    """On macOS, -E adds each process's environment to its command."""
    argv = ["ps", "-AwwE", "-o", "pid=,ppid=,stat=,lstart=,command="]
    table = []
    for line in process.run(argv, cwd="/", env={"LC_ALL": "C", VARIABLE: None}).lines:
        with suppress(OSError, ValueError):
            pid, parent, state, *started, command = line.split(maxsplit=8)
            if not state.startswith("Z"):
                session, mark = os.getsid(int(pid)), _mark_in(command)
                table.append(Process(int(pid), " ".join(started), int(parent), session, mark))
    return table
