"""Small pieces of wording."""

import re
import shlex
from collections.abc import Iterable, Mapping, Sequence

_TERMINAL_CODE = re.compile(r"\x1b(\[[0-?]*[ -/]*[@-~]|\][^\x07\x1b]*(\x07|\x1b\\)|[()].)")


def count(number: int, noun: str) -> str:
    return f"{number} {noun}" if number == 1 else f"{number} {noun}s"


def listing(names: Iterable[str], most: int = 5) -> str:
    """`a, b and c`, cut short after `most` names."""
    items = list(names)
    if len(items) > most:
        items[most:] = [f"{len(items) - most} more"]
    if len(items) < 2:
        return "".join(items)
    return f"{', '.join(items[:-1])} and {items[-1]}"


def indented(lines: Sequence[str], most: int = 20) -> str:
    """Lines to stand under a message, cut short after `most`."""
    shown = list(lines[:most])
    if len(lines) > most:
        shown.append(f"and {len(lines) - most} more")
    return "".join(f"\n  {line}" for line in shown)


def tail(output: str, lines: int = 12) -> str:
    """The end of a program's output, indented to stand under a message."""
    last_lines = _TERMINAL_CODE.sub("", output).strip().splitlines()[-lines:]
    return indented([line for line in last_lines if line.strip()], most=lines)


def command(*words: str) -> str:
    """A `git poly` command line that is safe to paste."""
    return shlex.join(["git", "poly", *words])


def git_command(path: str, *words: str) -> str:
    """A git command line for the user to paste."""
    return shlex.join(["git", "-C", path, *words])


def expand(words: Sequence[str], values: Mapping[str, str]) -> list[str]:
    """Fill in {fields} in one pass and word by word, so that a value is only ever text."""

    def value_of(field: re.Match[str]) -> str:
        return values.get(field[1], field[0])

    return [re.sub(r"\{(\w+)\}", value_of, word) for word in words]


def slug(text: str) -> str:
    """The text with only characters that no program reads as syntax."""
    return re.sub(r"[^A-Za-z0-9_]+", "-", text).strip("-") or "x"


def age(seconds: float) -> str:
    for unit, length in (("d", 86400), ("h", 3600), ("m", 60)):
        if seconds >= length:
            return f"{int(seconds // length)}{unit}"
    return "now"


def size(byte_count: float) -> str:
    for unit in ("B", "KiB", "MiB"):
        if byte_count < 1024:
            return f"{byte_count:.0f} {unit}"
        byte_count /= 1024
    return f"{byte_count:.1f} GiB"
