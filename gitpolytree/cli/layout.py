"""Columns that line up, and that fit a terminal."""

import re
from collections.abc import Sequence
from typing import NamedTuple

_CODES = {"bold": 1, "dim": 2, "red": 31, "green": 32, "yellow": 33, "cyan": 36}
_CONTROL = re.compile(r"[\x00-\x08\x0b-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069]")
_NARROWEST = 12


class Styled(NamedTuple):
    text: str
    style: str = ""


Cell = str | Styled


def visible(text: str) -> str:
    """Text from a repo must not be able to move the cursor or hide what is around it."""
    return _CONTROL.sub(lambda match: ascii(match[0])[1:-1], text)


def paint(text: str, style: str) -> str:
    return f"\x1b[{_CODES[style]}m{text}\x1b[m" if style and text else text


def width(text: str) -> int:
    if text.isascii():
        return len(text)
    from rich.cells import cell_len

    return cell_len(text)


def _wrap(text: str, most: int) -> list[str]:
    if width(text) <= most:
        return [text]
    from rich.cells import chop_cells

    lines = [""]
    for word in text.split(" "):
        if lines[-1] and width(lines[-1]) + 1 + width(word) <= most:
            lines[-1] += f" {word}"
        else:
            lines += chop_cells(word, most)
    return [line for line in lines if line]


def shortened(text: str, most: int) -> str:
    from rich.cells import set_cell_size

    return text if width(text) <= most else set_cell_size(text, most - 1) + "…"


def columns(
    rows: Sequence[Sequence[Cell]], most: int | None = None, colour: bool = False, indent: str = ""
) -> list[str]:
    """Empty columns are dropped. With `most`, the widest columns wrap until the lines fit."""
    cells = [[cell if isinstance(cell, Styled) else Styled(cell) for cell in row] for row in rows]
    cells = [[c._replace(text=visible(c.text).replace("\n", " ")) for c in row] for row in cells]
    widths = [max(width(cell.text) for cell in column) for column in zip(*cells, strict=True)]
    room = (most or 0) - len(indent) - 2 * (sum(map(bool, widths)) - 1)
    while most and widths and sum(widths) > room and max(widths) > _NARROWEST:
        others = sorted(widths)[:-1]
        widest = widths.index(max(widths))
        widths[widest] = max(room - sum(others), max(others, default=0) - 1, _NARROWEST)
    lines = []
    for row in cells:
        pieces = [(_wrap(c.text, w), c.style, w) for c, w in zip(row, widths, strict=True) if w]
        for number in range(max((len(parts) for parts, _, _ in pieces), default=0)):
            texts = [("".join(parts[number : number + 1]), style, w) for parts, style, w in pieces]
            padded = (
                paint(text, style if colour else "") + " " * (w - width(text))
                for text, style, w in texts
            )
            lines.append((indent + "  ".join(padded)).rstrip())
    return lines
