"""Which repos there are, and which of them a word on the command line means."""

import os
from collections.abc import Iterable, Sequence
from os.path import dirname, join, realpath
from typing import NamedTuple

from gitpolytree import files, spelling, text
from gitpolytree.config import keys
from gitpolytree.config.settings import Config, expand_path
from gitpolytree.config.values import is_path_like
from gitpolytree.errors import NotFoundError, UsageError
from gitpolytree.git import layout


class Repo(NamedTuple):
    name: str
    path: str

    @classmethod
    def at(cls, path: str) -> "Repo":
        """The repo under the name of its folder."""
        return cls(layout.repo_name(path), path)


def configured(config: Config) -> list[Repo]:
    """The repos in git config, in order and as written. `checked` says whether one is real."""
    by_path: dict[str, Repo] = {}
    for setting in config.settings:
        path = setting.value
        if setting.name == "poly.repo":
            if path:
                by_path.setdefault(path, Repo.at(path))
            else:
                by_path.clear()
        elif setting.key is keys.REPO_PATH:
            last_path = config.given("path", "repo", setting.subject)
            if path and path == last_path:
                by_path[path] = Repo(setting.subject, path)
    return list(by_path.values())


def under(folder: str) -> list[Repo]:
    """The clones of the repos directly under a folder."""
    clones = []
    for name in files.names_in(folder):
        path = join(folder, name)
        if not name.startswith(".") and os.access(path, os.X_OK) and layout.git_dir(path):
            clones.append(layout.clone_of(path))
    return [Repo.at(clone) for clone in dict.fromkeys(clones)]


def _enclosing_repo(cwd: str) -> Repo | None:
    top = layout.enclosing(cwd)
    return Repo.at(layout.clone_of(top)) if top else None


def nearby(cwd: str) -> list[Repo]:
    """With nothing configured: the repos under this folder, or else the one that it is in."""
    below = under(cwd)
    here = _enclosing_repo(cwd)
    if not here:
        return below
    # A repo's submodules are part of it, not repos to branch beside it.
    independent = [repo for repo in below if "/modules/" not in layout.common_dir(repo.path)]
    return independent or [here]


def known(config: Config) -> list[Repo]:
    return configured(config) or nearby(config.cwd)


def checked(repo: Repo) -> Repo:
    """The repo with the path of its clone, if it exists and its name can be a member's."""
    if not layout.git_dir(repo.path):
        problem = "is not a git repository" if os.path.isdir(repo.path) else "does not exist"
        raise NotFoundError(
            f"{repo.name}: {files.shorten(repo.path)} {problem}",
            "fix its path; `git poly config` shows where it is set",
        )
    if not is_member_name(repo.name):
        raise UsageError(
            f"'{repo.name}' cannot name a member's folder",
            f"choose a name: git config --global poly.repo.NAME.path {repo.path}",
        )
    return Repo(repo.name, layout.clone_of(repo.path))


def is_member_name(name: str) -> bool:
    return name.isprintable() and "/" not in name and not name.startswith((".", "-"))


def default_selection(config: Config) -> list[Repo]:
    """The repos of a new set when none is named."""
    if group := config.get("group"):
        return select(config, f"@{group.removeprefix('@')}")
    repos = known(config)
    if not repos:
        raise UsageError(
            "no repos are configured, and there is none in or under this folder",
            "run `git poly init DIR` on the folder that holds your clones, "
            "or name some with -r PATH",
        )
    return [checked(repo) for repo in repos]


def select(config: Config, word: str, beside: Iterable[str] = ()) -> list[Repo]:
    """The repos that a name, a path or an @group means.

    With nothing configured, a name is also looked for next to each clone in `beside`.
    """
    clones = list(beside)
    if not word.startswith("@"):
        return [checked(_find(config, word, clones))]

    group = word.removeprefix("@")
    entries = config.all("repo", "group", group)
    if not entries:
        groups = [f"@{name}" for name in config.subjects("group")]
        define = f"define it: git config --global --add poly.group.{group}.repo REPO"
        raise NotFoundError(f"no group named '{word}'", spelling.suggest(word, groups, define))
    return [checked(_find(config, entry, clones)) for entry in entries]


def _find(config: Config, word: str, beside: list[str]) -> Repo:
    repos = configured(config)
    if is_path_like(word):
        return _by_path(config, word, repos)

    if repos:
        matches = _by_name(word, repos)
        require_distinct(matches)
    else:
        repos = _neighbours(config.cwd, beside)
        matches = _by_name(word, repos)
    return matches[0] if matches else _by_path(config, word, repos)


def _neighbours(cwd: str, clones: list[str]) -> list[Repo]:
    """The repos under this folder, the one that it is in, and those next to that or to `clones`."""
    found = under(cwd)
    if here := _enclosing_repo(cwd):
        found.append(here)
        clones = [*clones, here.path]
    for parent in dict.fromkeys(dirname(clone) for clone in clones):
        found += under(parent)
    return found


def _by_name(word: str, repos: Sequence[Repo]) -> list[Repo]:
    name = word.rstrip("/").removesuffix(".git")
    exact = [repo for repo in repos if repo.name == name]
    return exact or [repo for repo in repos if repo.name.casefold() == name.casefold()]


def _by_path(config: Config, word: str, repos: Sequence[Repo]) -> Repo:
    """The repo at that path, under its configured name if it has one."""
    path = expand_path(word, config.cwd)
    if not word or not layout.git_dir(path):
        names = [repo.name for repo in repos]
        otherwise = "give a repo's name or its path"
        if names:
            otherwise += f"; the names are {text.listing(names, 10)}"
        hint = spelling.suggest(word, names, otherwise)
        raise NotFoundError(f"no repo named '{word}'", hint)
    clone = layout.clone_of(path)
    for repo in repos:
        if realpath(repo.path) in (clone, realpath(path)):
            return repo
    return Repo.at(clone)


def require_distinct(repos: Sequence[Repo]) -> None:
    """Two repos cannot share a folder in a set, nor one repo have the branch twice."""
    by_name: dict[str, Repo] = {}
    by_path: dict[str, Repo] = {}
    for repo in repos:
        twin = by_name.setdefault(repo.name.casefold(), repo)
        if twin.path != repo.path:
            raise UsageError(
                f"two repos are named '{repo.name}': {twin.path} and {repo.path}",
                f"give one another name: git config --global poly.repo.NAME.path {repo.path}",
            )
        twin = by_path.setdefault(repo.path, repo)
        if twin.name != repo.name:
            raise UsageError(
                f"'{twin.name}' and '{repo.name}' are the same repo, {repo.path}",
                "keep one of them; `git poly config` shows where each is set",
            )
