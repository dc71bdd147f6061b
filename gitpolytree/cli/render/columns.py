"""Columns that line up, and that fit a terminal."""

import re
from collections.abc import Sequence
from enum import Enum
from itertools import zip_longest
from typing import NamedTuple

_CONTROL = re.compile(r"[\x00-\x08\x0b-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069]")
_GAP = "  "
_NARROWEST = 12


class Style(Enum):
    """Each value is the terminal's code for it."""

    BOLD = 1
    DIM = 2
    RED = 31
    GREEN = 32
    YELLOW = 33
    CYAN = 36


class Styled(NamedTuple):
    text: str
    style: Style | None = None


Cell = str | Styled


def visible(text: str) -> str:
    """Text from a repo must not be able to move the cursor or hide what is around it."""
    return _CONTROL.sub(lambda match: ascii(match[0])[1:-1], text)


def paint(text: str, style: Style | None) -> str:
    return f"\x1b[{style.value}m{text}\x1b[m" if style and text else text


def width(text: str) -> int:
    """How many cells of a terminal the text takes."""
    if text.isascii():
        return len(text)
    from rich.cells import cell_len  # noqa: PLC0415

    return cell_len(text)


def shortened(text: str, most: int) -> str:
    if width(text) <= most:
        return text
    from rich.cells import set_cell_size  # noqa: PLC0415

    return set_cell_size(text, most - 1) + "…"


def columns(
    rows: Sequence[Sequence[Cell]],
    most: int | None = None,
    *,
    colour: bool = False,
    indent: str = "",
) -> list[str]:
    """Empty columns are dropped. With `most`, the widest columns wrap until the lines fit."""
    table = [[_printable(cell, colour=colour) for cell in row] for row in rows]
    widths = [max(width(cell.text) for cell in column) for column in zip(*table, strict=True)]
    if most and widths:
        widths = _narrowed(widths, most - len(indent))

    lines = []
    for row in table:
        lines += [(indent + line).rstrip() for line in _lines_of_row(row, widths)]
    return lines


def _printable(cell: Cell, *, colour: bool) -> Styled:
    text, style = cell if isinstance(cell, Styled) else Styled(cell)
    return Styled(visible(text).replace("\n", " "), style if colour else None)


def _narrowed(widths: list[int], most: int) -> list[int]:
    """Take room from whichever column is widest, until all of them fit or none can give more."""
    gaps = len(widths) - widths.count(0) - 1
    room = most - gaps * len(_GAP)
    narrowed = list(widths)
    while sum(narrowed) > room and max(narrowed) > _NARROWEST:
        others = sorted(narrowed)[:-1]
        to_fit = room - sum(others)
        below_next_widest = max(others, default=0) - 1
        narrowed[narrowed.index(max(narrowed))] = max(to_fit, below_next_widest, _NARROWEST)
    return narrowed


def _lines_of_row(row: list[Styled], widths: list[int]) -> list[str]:
    """A row takes as many lines as its longest cell wraps to."""
    shown_widths = []
    wrapped_cells = []
    for cell, most in zip(row, widths, strict=True):
        if most:
            shown_widths.append(most)
            wrapped_cells.append([Styled(part, cell.style) for part in _wrap(cell.text, most)])

    lines = []
    for parts in zip_longest(*wrapped_cells, fillvalue=Styled("")):
        padded = [_padded(part, most) for part, most in zip(parts, shown_widths, strict=True)]
        lines.append(_GAP.join(padded))
    return lines


def _padded(cell: Styled, most: int) -> str:
    return paint(cell.text, cell.style) + " " * (most - width(cell.text))


def _wrap(text: str, most: int) -> list[str]:
    if width(text) <= most:
        return [text]
    from rich.cells import chop_cells  # noqa: PLC0415

    lines = [""]
    for word in text.split(" "):
        if lines[-1] and width(lines[-1]) + 1 + width(word) <= most:
            lines[-1] += f" {word}"
        else:
            lines += chop_cells(word, most)
    return [line for line in lines if line]
