"""git config, read and written by git so that includes and scopes mean what they do to git."""

import os
import re
from collections.abc import Iterable
from typing import NamedTuple

from gitpolytree import text
from gitpolytree.errors import UsageError
from gitpolytree.git import command, layout
from gitpolytree.git.handle import Git


class ConfigEntry(NamedTuple):
    key: str
    value: str | None  # None for a key with no `=`, which git reads as true
    file: str | None  # None for `git -c` and the environment


def read(cwd: str, *, without: str | None = None) -> list[ConfigEntry]:
    """Every entry in force in that folder, except those of the key `without`."""
    result = command.attempt(Git.at(cwd), "config", "-z", "--list", "--show-origin")
    if result.code:
        raise UsageError(f"git cannot read its config:{text.tail(result.err)}", "fix that file")

    return _entries(result.fields, cwd, without)


def read_file(path: str) -> list[ConfigEntry]:
    """The entries of this one file. Files that it includes are not opened."""
    options = ("--file", path, "--no-includes", "-z", "--list", "--show-origin")
    result = command.attempt(Git("/"), "config", *options)
    if result.code:
        message = f"git cannot read {path} as a config file:{text.tail(result.err)}"
        raise UsageError(message, "fix that file")
    return _entries(result.fields, "/", None)


def _entries(fields: list[str], cwd: str, without: str | None) -> list[ConfigEntry]:
    origins, pairs = fields[::2], fields[1::2]
    file_by_origin = {origin: _file_of(origin, cwd) for origin in set(origins)}
    entries = []
    for origin, pair in zip(origins, pairs, strict=True):
        key, has_value, value = pair.partition("\n")
        if key != without:
            entries.append(ConfigEntry(key, value if has_value else None, file_by_origin[origin]))
    return entries


def _file_of(origin: str, cwd: str) -> str | None:
    kind, _, path = origin.partition(":")
    if kind != "file":
        return None
    if os.path.isabs(path):
        return path
    return os.path.normpath(os.path.join(layout.enclosing(cwd) or cwd, path))


def write(file: str | None, key: str, value: str, *, repeats: bool) -> None:
    """Set a key in a file, or in the user's global one. A key that `repeats` gains a value."""
    scope = ["--file", file] if file else ["--global"]
    action = "--add" if repeats else "--replace-all"
    command.write(Git("/"), "config", *scope, action, "--", key, value)


def as_text(entries: Iterable[tuple[str, str]]) -> str:
    """A config file with these keys and values. Each section stands where it is first used."""
    sections: dict[str, list[str]] = {}
    for key, value in entries:
        section, _, name = key.rpartition(".")
        is_plain = value == value.strip() and not re.search(r'[#;"\\\x00-\x1f]', value)
        line = f"\t{name} = {value if is_plain else quoted(value)}"
        sections.setdefault(section, []).append(line.rstrip(" "))

    lines = []
    for section, assignments in sections.items():
        first, _, rest = section.partition(".")
        lines.append(f"[{first} {quoted(rest)}]" if rest else f"[{first}]")
        lines += assignments
    return "".join(f"{line}\n" for line in lines)


def quoted(value: str) -> str:
    """The value as it stands in a config file."""
    escaped = value.replace("\\", "\\\\").replace('"', '\\"').replace("\n", "\\n")
    return f'"{escaped}"'


def pager(cwd: str) -> str | None:
    """The shell command through which git would page its output there."""
    chosen = command.attempt(Git.at(cwd), "var", "GIT_PAGER").text
    return None if chosen in ("", "cat") else chosen


def expand_url(cwd: str, url: str) -> str:
    """The URL after the user's url.*.insteadOf rules. This does not use the network."""
    return command.attempt(Git.at(cwd), "ls-remote", "--get-url", "--", url).text
