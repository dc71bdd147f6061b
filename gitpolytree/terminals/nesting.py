"""Telling which terminal we are in when one was started from another.

The inner one inherits the variables of the outer one, so only our parent processes can tell.
"""

import os
from collections.abc import Iterator, Sequence

from gitpolytree import procfs


def innermost(names: Sequence[str]) -> str | None:
    """The name that our nearest parent has. It may go on, as "tmux: server" does."""
    for program in _programs_above_us():
        for name in names:
            if program.startswith(name):
                return name
    return None


def _programs_above_us() -> Iterator[str]:
    """Nearest first. There are none where there is no /proc, as on macOS."""
    pid = os.getppid()
    while stat := procfs.stat(pid):
        yield stat.program
        pid = stat.parent
