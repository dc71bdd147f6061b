"""Translating the config.toml of polytree, the tool that came before, into poly.* keys.

Each setting is carried over, named in a warning or refused. None is dropped without a word.
"""

import os
import shlex
import tomllib
from typing import Any, NamedTuple

from gitpolytree import files, spelling, text
from gitpolytree.config import repos, values
from gitpolytree.config.changes import ConfigChange, RepoList
from gitpolytree.config.repos import Repo
from gitpolytree.config.settings import Config, assignments, xdg
from gitpolytree.errors import NotFoundError, UsageError
from gitpolytree.git import layout

_TOP_KEYS = ("root", "agent", "base", "subshell", "backend", "repos", "agents")
_REPO_KEYS = ("path", "name", "base", "host", "orca")
_AGENT_KEYS = ("cmd", "attach", "env", "attach_if_exists")
_BACKENDS = ("auto", "git", "orca")

Table = dict[str, Any]


class PolytreeSettings(NamedTuple):
    changes: list[ConfigChange]
    warnings: list[str]


def read(config: Config, *, orca_installed: bool) -> PolytreeSettings:
    path = os.path.join(xdg("CONFIG", ".config"), "polytree", "config.toml")
    if not os.path.isfile(path):
        raise NotFoundError(f"there is no {files.shorten(path)}", "use `git poly init DIR` instead")

    translation = _Translation(config, os.path.dirname(path))
    try:
        with open(path, encoding="utf-8-sig") as file:
            document = tomllib.loads(file.read())
        translation.add_general(document)
        translation.add_backend(document, orca_installed=orca_installed)
        translation.add_repos(document.get("repos", []))
        for name, agent in _table(document.get("agents", {}), "agents").items():
            translation.add_agent(name, _table(agent, f"agents.{name}"))
    except (ValueError, UsageError) as error:
        message = f"cannot read {files.shorten(path)}: {error}"
        raise UsageError(message, "fix it; nothing was written") from None
    return PolytreeSettings(translation.changes, translation.warnings)


class _Translation:
    """Its methods raise ValueError for a setting that makes no sense."""

    def __init__(self, config: Config, folder: str) -> None:
        self.changes: list[ConfigChange] = []
        self.warnings: list[str] = []
        self._folder = folder
        self._repo_list = RepoList(config)

    def add_general(self, document: Table) -> None:
        self._warn_of_unknown_keys(document, _TOP_KEYS, "at the top of the file")
        if root := _text(document, "root"):
            self._set("poly.root", self._path("root", root))
        for key in ("agent", "base"):
            if value := _text(document, key):
                self._set(f"poly.{key}", value)
        if "subshell" in document:
            self._set("poly.subshell", "true" if _flag(document, "subshell") else "false")

    def add_backend(self, document: Table, *, orca_installed: bool) -> None:
        """Git always makes our worktrees, so all that is left of the choice is the terminal."""
        backend = _text(document, "backend") or "auto"
        if backend.lower() not in _BACKENDS:
            raise ValueError(f"backend is '{backend}', not one of {', '.join(_BACKENDS)}")
        if backend.lower() == "orca" or (backend.lower() == "auto" and orca_installed):
            self._set("poly.terminal", "orca")

    def add_repos(self, entries: object) -> None:
        if not isinstance(entries, list):
            raise ValueError("repos is not a list; begin each one with [[repos]]")
        if not entries:
            self.warnings.append("the file has no [[repos]]")
        tables = [_table(entry, "an entry of repos") for entry in entries]
        names = [self._add_repo(table) for table in tables]
        self.changes += self._repo_list.changes

        hosts = []
        for name, table in zip(names, tables, strict=True):
            self._warn_of_unknown_keys(table, _REPO_KEYS, f"for the repo {name}")
            if "orca" in table:
                self.warnings.append(f"{name}: orca is left out; Orca finds the repo by its path")
            if base := _text(table, "base"):
                self._set(f"poly.repo.{name}.base", base)
            if _flag(table, "host"):
                hosts.append(name)

        if len(hosts) > 1:
            self.warnings.append(f"{text.listing(hosts)} each have host = true; {hosts[0]} is used")
        if hosts:
            self._set("poly.host", hosts[0])
        elif names and names[0] != self._repo_list.first_name:
            self._set("poly.host", names[0])  # both tools take their first repo for the host

    def _add_repo(self, table: Table) -> str:
        """Returns the name that it has in git config."""
        typed_path = _text(table, "path")
        if not typed_path:
            raise ValueError("a repo has no 'path'")
        path = self._path("path", typed_path)
        asked_name = _text(table, "name")
        if asked_name and not repos.is_member_name(asked_name):
            raise ValueError(f"'{asked_name}' cannot name a member's folder")

        name = self._repo_list.add(Repo(asked_name, path) if asked_name else Repo.at(path))
        if asked_name and name != asked_name:
            self.warnings.append(f"{files.shorten(path)} is named '{name}', not '{asked_name}'")
        if not layout.git_dir(path):
            self.warnings.append(f"{name}: {files.shorten(path)} is not a git repository")
        return name

    def add_agent(self, name: str, agent: Table) -> None:
        if not name or not name.isprintable():
            raise ValueError(f"{name!r} cannot name an agent")
        self._warn_of_unknown_keys(agent, _AGENT_KEYS, f"for the agent {name}")
        prefix = f"poly.agent.{name}"
        for key in ("cmd", "attach"):
            if key in agent:
                self._set(f"{prefix}.{key}", _words(agent, key))

        for variable, value in _table(agent.get("env", {}), "env").items():
            entry = f"{variable}={value}".strip()
            assignments([entry], f"{prefix}.env")  # refuses a name that is not a variable's
            self._set(f"{prefix}.env", entry, repeats=True)

        conditional = _table(agent.get("attach_if_exists", {}), "attach_if_exists")
        for file in conditional:
            entry = f"{shlex.quote(file)} {_words(conditional, file)}"
            self._set(f"{prefix}.attachIfExists", entry, repeats=True)

    def _set(self, key: str, value: str, *, repeats: bool = False) -> None:
        self.changes.append(ConfigChange(key, value, repeats=repeats))

    def _path(self, key: str, typed: str) -> str:
        try:
            return values.parse_path(typed, self._folder)
        except values.BadValueError as bad:
            raise ValueError(f"{key} is '{typed}', {bad.problem}") from None

    def _warn_of_unknown_keys(self, table: Table, known: tuple[str, ...], where: str) -> None:
        for key in table:
            if key in known:
                continue
            warning = f"'{key}' {where} is not a setting of polytree's, and is left out"
            if close := spelling.nearest(key, known, 0.74):
                warning += f"; did you mean '{close}'?"
            self.warnings.append(warning)


def _table(value: object, name: str) -> Table:
    if not isinstance(value, dict):
        raise ValueError(f"{name} is not a table")
    return value


def _text(table: Table, key: str) -> str:
    """Empty if the key is absent."""
    value = table.get(key, "")
    if not isinstance(value, str):
        raise ValueError(f"{key} is not a string")
    return value.strip()


def _flag(table: Table, key: str) -> bool:
    value = table.get(key, False)
    if not isinstance(value, bool):
        raise ValueError(f"{key} is not true or false")
    return value


def _words(table: Table, key: str) -> str:
    """A command line, which may also be written as a list of its words."""
    if isinstance(table[key], list):
        return shlex.join(str(word) for word in table[key])
    return _text(table, key)
