"""The configuration as seen from one folder: checked, typed and with its origins."""

import os
import re
from collections.abc import Iterable
from typing import NamedTuple

from gitpolytree import files, spelling
from gitpolytree.config import keys, values
from gitpolytree.config.keys import Key
from gitpolytree.errors import UsageError
from gitpolytree.git import config as git_config
from gitpolytree.git.config import ConfigEntry

_VARIABLE_NAME = r"[A-Za-z_][A-Za-z0-9_]*"
_DOTENV_NAME = r"[A-Za-z_][A-Za-z0-9_.-]*"  # readers of .env files also take dots and dashes


class Setting(NamedTuple):
    section: str
    subject: str  # the repo, group or agent that the key is about
    key: Key
    value: str
    file: str | None  # None for `git -c` and the environment

    @property
    def name(self) -> str:
        return _full_name(self.section, self.subject, self.key.name)


def _full_name(section: str, subject: str, name: str) -> str:
    return f"poly.{section}.{subject}.{name}" if section else f"poly.{name}"


def expand_path(value: str, beside: str) -> str:
    """An absolute path for one that may begin with `~`, or be relative to `beside`."""
    return os.path.normpath(os.path.join(beside, os.path.expanduser(value)))


def xdg(kind: str, default: str) -> str:
    """One of the user's base folders, such as xdg("CONFIG", ".config")."""
    return os.environ.get(f"XDG_{kind}_HOME") or os.path.expanduser(f"~/{default}")


def assignments(entries: Iterable[str], key_name: str) -> dict[str, str]:
    """The KEY=value entries of poly.env, or of an agent's env. `key_name` says which."""
    valid_name = _DOTENV_NAME if key_name == "poly.env" else _VARIABLE_NAME
    found = {}
    for entry in entries:
        name, equals, value = entry.partition("=")
        name = re.sub(r"^export\s+", "", name).strip()
        if not name or not equals:
            example = "PORT={port}" if key_name == "poly.env" else "DEBUG=1"
            raise UsageError(f"{key_name} is '{entry}', not KEY=value", f"write it like {example}")
        if not re.fullmatch(valid_name, name):
            raise UsageError(
                f"{key_name} is '{entry}', but '{name}' cannot name a variable",
                "use letters, digits and underscores, and do not begin with a digit",
            )
        found[name] = values.unquoted(value.strip())
    return found


class Config:
    def __init__(
        self, cwd: str, repo_name: str | None = None, entries: Iterable[ConfigEntry] | None = None
    ) -> None:
        """With `repo_name`, that repo's own keys take the place of the plain ones.

        `entries` take the place of those that are in force in `cwd`.
        """
        self.cwd = cwd
        self.repo_name = repo_name
        self.settings: list[Setting] = []  # the poly.* keys, in the order that git read them
        self.git: dict[str, str] = {}  # all other keys, each with its last value
        self.warnings: list[str] = []
        self._values: dict[str, list[str]] = {}  # by full name, in lower case

        if entries is None:
            # Parsing the list of all repos again for each of them would be quadratic.
            entries = git_config.read(cwd, without="poly.repo" if repo_name else None)
        for entry in entries:
            if entry.key.startswith("poly."):
                self._add(entry)
            else:
                self.git[entry.key] = "true" if entry.value is None else entry.value

    def _add(self, entry: ConfigEntry) -> None:
        middle, _, name = entry.key.removeprefix("poly.").rpartition(".")
        section, _, subject = middle.partition(".")
        key = keys.find(section, name)
        if key is None or bool(section) != bool(subject):
            self._report_unknown(entry, section, subject, name)
            return

        folder = os.path.dirname(entry.file) if entry.file else self.cwd
        try:
            value = values.parse(key, entry.value, folder)
        except values.BadValueError as bad:
            full_name = _full_name(section.lower(), subject, key.name)
            typed = (entry.value or "").strip()
            message = f"{full_name} is '{typed}' {_where(entry)}, {bad.problem}"
            raise UsageError(message, bad.hint) from None
        setting = Setting(section.lower(), subject, key, value, entry.file)
        self.settings.append(setting)
        self._values.setdefault(setting.name.casefold(), []).append(value)

    def _report_unknown(self, entry: ConfigEntry, section: str, subject: str, name: str) -> None:
        """A misspelling is an error. Any other key may belong to a newer version."""
        unknown = f"unknown key {entry.key} {_where(entry)}"
        if meant := _intended_key(section, subject, name):
            raise UsageError(unknown, f"did you mean {meant}?")
        self.warnings.append(f"ignoring {unknown}")

    def _every_value(self, name: str, section: str, subject: str) -> list[str]:
        found = self._values.get(_full_name(section, subject, name).casefold(), [])
        if self.repo_name and not section:
            return found + self._every_value(name, "repo", self.repo_name)
        return found

    def all(self, name: str, section: str = "", subject: str = "") -> list[str]:
        """A repeating key's values. As in git, an empty value clears those before it."""
        in_force = []
        for value in self._every_value(name, section, subject):
            if value:
                in_force.append(value)
            else:
                in_force.clear()
        return in_force

    def given(self, name: str, section: str = "", subject: str = "") -> str | None:
        """A key's last value, or None if the user has not set it."""
        found = self._every_value(name, section, subject)
        return found[-1] if found else None

    def get(self, name: str) -> str:
        """A plain key's value, or else its default."""
        key = keys.find("", name)
        assert key, f"there is no key poly.{name}"
        return self.given(name) or key.default or ""

    def flag(self, name: str) -> bool:
        return self.get(name) == "true"

    def number(self, name: str) -> int:
        return int(self.get(name))

    def subjects(self, section: str) -> list[str]:
        """The names of the repos, groups or agents that have keys of their own."""
        names = (setting.subject for setting in self.settings if setting.section == section)
        return list(dict.fromkeys(names))

    def git_flag(self, key: str) -> bool:
        """One of git's own boolean keys, named in lower case."""
        return self.git.get(key, "").lower() not in (*values.FALSE_WORDS, "0")

    @property
    def remotes(self) -> list[str]:
        urls = (key for key in self.git if key.startswith("remote.") and key.endswith(".url"))
        return [key.removeprefix("remote.").removesuffix(".url") for key in urls]

    def remote(self) -> str | None:
        """The remote to fetch from."""
        if named := self._named_remote("remote"):
            return named
        if marked := self._marked_remote():
            return marked
        remotes = self.remotes
        for name in (self.git.get("checkout.defaultremote"), "origin", "upstream", *remotes):
            if name in remotes:
                return name
        return None

    def push_remote(self) -> str | None:
        if named := self._named_remote("pushRemote"):
            return named
        default = self.git.get("remote.pushdefault")
        if default in self.remotes:
            return default
        remote = self.remote()
        if remote == self._marked_remote() and "origin" in self.remotes:
            return "origin"  # the user's fork of the marked remote
        return remote

    def forge_mark(self, remote: str | None) -> str | None:
        """What gh or glab has noted about where this remote's pull requests go.

        It is `base` if they go to the remote itself, and otherwise the path of another project.
        """
        by_gh = self.git.get(f"remote.{remote}.gh-resolved")
        return by_gh or self.git.get(f"remote.{remote}.glab-resolved")

    def _marked_remote(self) -> str | None:
        """`gh repo fork` makes origin the fork, and marks the remote that it was forked from."""
        return next((name for name in self.remotes if self.forge_mark(name) == "base"), None)

    def _named_remote(self, key: str) -> str | None:
        name = self.get(key)
        remotes = self.remotes
        if not name or not remotes:
            return None
        if name not in remotes:
            hint = spelling.suggest(name, remotes, f"its remotes are: {', '.join(remotes)}")
            raise UsageError(f"poly.{key} is '{name}', but there is no such remote", hint)
        return name


def _intended_key(section: str, subject: str, name: str) -> str | None:
    """The key that an unknown one is probably a misspelling of."""
    if section and not subject:  # poly.api.base for poly.repo.api.base
        section, subject = "repo", section
    if section:
        close_section = spelling.nearest(section, keys.SECTIONS, 0.7)
        if not close_section:
            return None
        section = close_section
    close_name = spelling.nearest(name, [key.name for key in keys.SECTIONS[section]], 0.74)
    return _full_name(section, subject, close_name) if close_name else None


def _where(entry: ConfigEntry) -> str:
    return f"in {files.shorten(entry.file)}" if entry.file else "on the command line"
