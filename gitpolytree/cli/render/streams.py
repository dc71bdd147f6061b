"""The live output of several programs, each line after its member's name."""

import os
import sys
from collections.abc import Sequence

from gitpolytree.cli.console import Console
from gitpolytree.cli.render.columns import Style, paint, visible, width
from gitpolytree.sets.model import Member

_STYLES = (Style.CYAN, Style.GREEN, Style.YELLOW, Style.BOLD)


class Streams:
    def __init__(self, console: Console) -> None:
        self._console = console
        self._prefixes: dict[str, bytes] = {}
        self._in_mid_line: str | None = None  # the member whose last line is unfinished

    def label(self, members: Sequence[Member]) -> None:
        """Without this, the output is passed on as it is."""
        names = {member.name: visible(member.name) for member in members}
        widest = max(width(shown) for shown in names.values())
        for number, (name, shown) in enumerate(names.items()):
            style = _STYLES[number % len(_STYLES)] if self._console.colour else None
            label = paint(f"{shown}{' ' * (widest - width(shown))} |", style)
            self._prefixes[name] = os.fsencode(f"{label} ")

    def show(self, member: Member, piece: bytes) -> None:
        if self._in_mid_line != member.name:
            self.end_line()
        prefix = self._prefixes.get(member.name, b"")
        labelled = piece[:-1].replace(b"\n", b"\n" + prefix) + piece[-1:]
        self._write(labelled if self._in_mid_line else prefix + labelled)
        self._in_mid_line = None if piece.endswith(b"\n") else member.name

    def end_line(self) -> None:
        if self._in_mid_line:
            self._write(b"\n")
        self._in_mid_line = None

    def _write(self, data: bytes) -> None:
        with self._console.terminal():
            sys.stdout.buffer.write(data)
            sys.stdout.buffer.flush()
