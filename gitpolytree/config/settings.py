"""The configuration as seen from one folder: checked, typed and with its origins."""

import os
from itertools import takewhile
from typing import NamedTuple

from gitpolytree import files
from gitpolytree.config.keys import BY_NAME, SECTIONS, Key
from gitpolytree.errors import UsageError, nearest, suggest
from gitpolytree.git import config as git_config
from gitpolytree.git.config import Entry

_BOOLEANS = dict.fromkeys(("true", "yes", "on"), "true") | dict.fromkeys(
    ("false", "no", "off", ""), "false"
)


class Setting(NamedTuple):
    section: str
    subject: str  # the repo, group or agent that the key is about
    key: Key
    value: str
    file: str | None

    @property
    def name(self) -> str:
        return ".".join(filter(None, ("poly", self.section, self.subject, self.key.name)))


def expand_path(value: str, beside: str) -> str:
    return os.path.normpath(os.path.join(beside, os.path.expanduser(value)))


def xdg(kind: str, default: str) -> str:
    """One of the user's base folders, such as xdg("CONFIG", ".config")."""
    return os.environ.get(f"XDG_{kind}_HOME") or os.path.expanduser(f"~/{default}")


class Config:
    def __init__(self, cwd: str, repo: str | None = None) -> None:
        """With `repo`, that repo's own keys take the place of the plain ones."""
        self.cwd = cwd
        self.repo = repo
        self.settings: list[Setting] = []
        self.warnings: list[str] = []
        self.git: dict[str, str] = {}
        self._by_key: dict[tuple[str, str, str], list[str]] = {}
        # Parsing the list of all repos again for each of them would be quadratic.
        for entry in git_config.read(cwd, without="poly.repo" if repo else None):
            if entry.key.startswith("poly."):
                self._add(entry)
            else:
                self.git[entry.key] = "true" if entry.value is None else entry.value

    def _add(self, entry: Entry) -> None:
        middle, _, name = entry.key.removeprefix("poly.").rpartition(".")
        section, _, subject = middle.partition(".")
        key = BY_NAME.get((section.lower(), name))
        if key is None or bool(section) != bool(subject):
            self._unknown(entry, section, subject, name)
            return
        setting = Setting(section.lower(), subject, key, "", entry.file)
        value = self._parse(setting, entry)
        self.settings.append(setting._replace(value=value))
        values = self._by_key.setdefault((setting.section, subject.casefold(), key.name), [])
        values.append(value)

    def _unknown(self, entry: Entry, section: str, subject: str, name: str) -> None:
        if section and not subject:  # poly.api.base for poly.repo.api.base
            section, subject = "repo", section
        section = section and (nearest(section, SECTIONS, 0.7) or "?")
        if close := nearest(name, [key.name for key in SECTIONS.get(section, ())], 0.74):
            meant = ".".join(filter(None, ("poly", section, subject, close)))
            raise UsageError(f"unknown key {entry.key} {_where(entry)}", f"did you mean {meant}?")
        self.warnings.append(f"ignoring unknown key {entry.key} {_where(entry)}")

    def _parse(self, setting: Setting, entry: Entry) -> str:
        def bad(expected: str) -> UsageError:
            hint = suggest(value, key.choices, f"set it to {expected}")
            return UsageError(f"{setting.name} is '{value}' {_where(entry)}, not {expected}", hint)

        key, value = setting.key, (entry.value or "").strip()
        if key.kind == "bool":
            if entry.value is None or value.removeprefix("-").isdecimal():
                return "true" if entry.value is None or int(value) else "false"
            if value.lower() not in _BOOLEANS:
                raise bad("true or false")
            return _BOOLEANS[value.lower()]
        if entry.value is None:
            raise bad("a value")
        if key.kind == "number" and not (value.isdecimal() and len(value) < 10):
            raise bad("a whole number")
        if key.kind == "choice":
            if value.lower() not in key.choices:
                raise bad(f"one of {', '.join(key.choices)}")
            return value.lower()
        is_path = key.kind == "path" or (key.name in ("repo", "template") and is_path_like(value))
        if is_path and value:
            return expand_path(value, os.path.dirname(entry.file) if entry.file else self.cwd)
        return value

    def _raw(self, name: str, section: str, subject: str) -> list[str]:
        values = self._by_key.get((section, subject.casefold(), name), [])
        if self.repo and not section:
            return values + self._by_key.get(("repo", self.repo.casefold(), name), [])
        return values

    def all(self, name: str, section: str = "", subject: str = "") -> list[str]:
        """A repeating key's values. As in git, an empty value clears those before it."""
        values = self._raw(name, section, subject)
        return [*takewhile(bool, reversed(values))][::-1]

    def given(self, name: str, section: str = "", subject: str = "") -> str | None:
        values = self._raw(name, section, subject)
        return values[-1] if values else None

    def get(self, name: str) -> str:
        return self.given(name) or BY_NAME["", name.lower()].default or ""

    def flag(self, name: str) -> bool:
        return self.get(name) == "true"

    def number(self, name: str) -> int:
        return int(self.get(name))

    def subjects(self, section: str) -> list[str]:
        return list(dict.fromkeys(s.subject for s in self.settings if s.section == section))

    def git_flag(self, key: str) -> bool:
        return _BOOLEANS.get(value := self.git.get(key, "").lower(), value) not in ("false", "0")

    @property
    def remotes(self) -> list[str]:
        urls = (key for key in self.git if key.startswith("remote.") and key.endswith(".url"))
        return [key.removeprefix("remote.").removesuffix(".url") for key in urls]

    def remote(self) -> str | None:
        names = self.remotes
        usual = (self.git.get("checkout.defaultremote"), "origin", "upstream", *names)
        return self._named_remote("remote") or next((n for n in usual if n in names), None)

    def push_remote(self) -> str | None:
        default = self.git.get("remote.pushdefault")
        usual = default if default in self.remotes else self.remote()
        return self._named_remote("pushRemote") or usual

    def _named_remote(self, key: str) -> str | None:
        name = self.get(key)
        if name and self.remotes and name not in self.remotes:
            hint = suggest(name, self.remotes, f"its remotes are: {', '.join(self.remotes)}")
            raise UsageError(f"poly.{key} is '{name}', but there is no such remote", hint)
        return name if name in self.remotes else None


def is_path_like(value: str) -> bool:
    return (
        "/" in value.rstrip("/") or value.startswith(("~", "/")) or value.rstrip("/") in (".", "..")
    )


def _where(entry: Entry) -> str:
    return f"in {files.shorten(entry.file)}" if entry.file else "on the command line"
