"""Small pieces of wording."""

import re
import shlex
from collections.abc import Iterable, Mapping, Sequence


def count(number: int, noun: str) -> str:
    return f"{number} {noun}" if number == 1 else f"{number} {noun}s"


def listing(names: Iterable[str], most: int = 5) -> str:
    """`a, b and c`, cut short after `most` names."""
    items = list(names)
    if len(items) > most:
        items[most:] = [f"{len(items) - most} more"]
    return " and ".join(filter(None, [", ".join(items[:-1]), *items[-1:]]))


def command(*words: str) -> str:
    """A `git poly` command line that is safe to paste."""
    return shlex.join(["git", "poly", *words])


def git_command(path: str, *words: str) -> str:
    return shlex.join(["git", "-C", path, *words])


def expand(words: Sequence[str], values: Mapping[str, str]) -> list[str]:
    """Fill in {fields} in one pass and word by word, so that a value is only ever text."""
    return [re.sub(r"\{(\w+)\}", lambda m: values.get(m[1], m[0]), word) for word in words]


def slug(text: str) -> str:
    """The text with only characters that no program reads as syntax."""
    return re.sub(r"[^A-Za-z0-9_]+", "-", text).strip("-") or "x"


def age(seconds: float) -> str:
    for unit, length in (("d", 86400), ("h", 3600), ("m", 60)):
        if seconds >= length:
            return f"{int(seconds // length)}{unit}"
    return "now"


def size(octets: float) -> str:
    for unit in ("B", "KiB", "MiB"):
        if octets < 1024:
            return f"{octets:.0f} {unit}"
        octets /= 1024
    return f"{octets:.1f} GiB"


def tail(output: str, lines: int = 12) -> str:
    """The end of a program's output, indented to stand under a message."""
    return "".join(f"\n  {line}" for line in output.strip().splitlines()[-lines:] if line.strip())
