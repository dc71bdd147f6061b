"""The table of `diff --stat`, as git draws it."""

import math
from collections.abc import Sequence

from gitpolytree import text
from gitpolytree.cli.render.columns import Style, paint, visible, width
from gitpolytree.ops.diff import FileChange

_LONGEST_BAR = 24
_WIDEST_PATH = 44


def lines(changes: Sequence[FileChange], *, colour: bool) -> list[str]:
    if not changes:
        return []
    largest = max((change.added or 0) + (change.removed or 0) for change in changes)
    path_width = min(max(width(change.path) for change in changes), _WIDEST_PATH)

    rows = []
    for change in changes:
        padding = " " * (path_width - width(change.path))
        amount = _amount(change, largest, colour=colour)
        rows.append(f" {visible(change.path)}{padding} | {amount}".rstrip())

    insertions = text.count(sum(change.added or 0 for change in changes), "insertion")
    deletions = text.count(sum(change.removed or 0 for change in changes), "deletion")
    return [*rows, f" {text.count(len(changes), 'file')} changed, {insertions}(+), {deletions}(-)"]


def _amount(change: FileChange, largest: int, *, colour: bool) -> str:
    if change.added is None or change.removed is None:
        return "Bin"
    longest = min(largest, _LONGEST_BAR)
    plus = "+" * math.ceil(change.added * longest / max(largest, 1))
    minus = "-" * math.ceil(change.removed * longest / max(largest, 1))
    bar = paint(plus, Style.GREEN) + paint(minus, Style.RED) if colour else plus + minus
    return f"{change.added + change.removed:>{len(str(largest))}} {bar}"
