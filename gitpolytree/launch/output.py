"""Passing on what a program writes to a file, while it is still running."""

import os
import time
from collections.abc import Callable
from typing import IO

from gitpolytree.sets.model import Member

# Called with a piece of a member's output.
ShowOutput = Callable[[Member, bytes], None]

# Python holds its output back when that goes to a file.
UNBUFFERED = {"PYTHONUNBUFFERED": "1"}

PAUSE_SECONDS = 0.05

_PIECE_BYTES = 1 << 16
_PATIENCE_SECONDS = 1  # for the rest of a line


class Follower:
    """Gives each byte of a growing file once. It keeps lines whole, so that two cannot mix."""

    def __init__(self, file: IO[bytes], show: Callable[[bytes], None]) -> None:
        self._file = file
        self._show = show
        self._position = 0
        self._unfinished = b""
        self._unfinished_since = 0.0

    def catch_up(self, *, to_the_end: bool = False) -> None:
        """A program that writes without pause does not keep us here."""
        size = os.fstat(self._file.fileno()).st_size
        while self._position < size:
            piece = os.pread(self._file.fileno(), _PIECE_BYTES, self._position)
            if not piece:
                break
            self._position += len(piece)
            self._add(piece)
        is_overdue = time.monotonic() - self._unfinished_since > _PATIENCE_SECONDS
        if self._unfinished and (to_the_end or is_overdue):
            self._show(self._unfinished)
            self._unfinished = b""

    def _add(self, piece: bytes) -> None:
        lines, newline, rest = (self._unfinished + piece).rpartition(b"\n")
        if newline:
            self._show(lines + newline)
        if newline or not self._unfinished:
            self._unfinished_since = time.monotonic()
        self._unfinished = rest


def end_of(file: IO[bytes], most_bytes: int) -> str:
    size = os.fstat(file.fileno()).st_size
    return os.pread(file.fileno(), most_bytes, max(0, size - most_bytes)).decode(errors="replace")
