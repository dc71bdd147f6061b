"""git config, read and written by git so that includes and scopes mean what they do to git."""

import os
from typing import NamedTuple

from gitpolytree import text
from gitpolytree.errors import UsageError
from gitpolytree.git import layout
from gitpolytree.git.run import attempt, git


class Entry(NamedTuple):
    key: str
    value: str | None  # None for a key with no `=`, which git reads as true
    file: str | None  # None for `git -c` and the environment


def read(cwd: str, without: str | None = None) -> list[Entry]:
    """Every entry in force there, but for those of one key."""
    result = attempt(cwd, "config", "-z", "--list", "--show-origin")
    if result.code:
        raise UsageError(f"git cannot read its config:{text.tail(result.err)}", "mend that file")
    fields = result.fields
    entries = []
    sources: dict[str, str | None] = {}
    for origin, pair in zip(fields[::2], fields[1::2], strict=True):
        if origin not in sources:
            sources[origin] = _file_of(origin, cwd)
        key, has_value, value = pair.partition("\n")
        if key != without:
            entries.append(Entry(key, value if has_value else None, sources[origin]))
    return entries


def _file_of(origin: str, cwd: str) -> str | None:
    kind, _, path = origin.partition(":")
    if kind != "file":
        return None
    if os.path.isabs(path):
        return path
    return os.path.normpath(os.path.join(layout.enclosing(cwd) or cwd, path))


def write(cwd: str, scope: list[str], key: str, value: str, repeats: bool) -> None:
    git(cwd, "config", *scope, "--add" if repeats else "--replace-all", "--", key, value)
