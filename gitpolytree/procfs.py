"""What Linux's /proc says about a process."""

from typing import NamedTuple

from gitpolytree import files

# Where these are in /proc/PID/stat, counted from the end of the program's name.
_STATE, _PARENT, _SESSION, _START_TIME = 0, 1, 3, 19


class ProcessStat(NamedTuple):
    program: str
    parent: int
    session: int
    started: str  # tells it from a later process with the same id


def pids() -> list[int]:
    return [int(name) for name in files.names_in("/proc") if name.isdecimal()]


def stat(pid: int) -> ProcessStat | None:
    """None if it has ended, or if there is no /proc."""
    try:
        line = files.read_text(f"/proc/{pid}/stat")
    except OSError:
        return None
    # The line is "PID (PROGRAM) STATE PARENT ...", and PROGRAM may hold brackets itself.
    program, _, rest = line.partition("(")[2].rpartition(")")
    fields = rest.split()
    if not fields or fields[_STATE] == "Z":
        return None
    return ProcessStat(program, int(fields[_PARENT]), int(fields[_SESSION]), fields[_START_TIME])
