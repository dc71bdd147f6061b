"""Settings that are to be written to git config."""

import os
from typing import NamedTuple

from gitpolytree import text
from gitpolytree.config import repos
from gitpolytree.config.repos import Repo
from gitpolytree.config.settings import Config
from gitpolytree.git import layout


class ConfigChange(NamedTuple):
    key: str
    value: str
    repeats: bool = False  # whether it is added to the key's values, and does not replace them


class RepoList:
    """The configured repos, and the changes that add more of them."""

    def __init__(self, config: Config, target: Config | None = None) -> None:
        """`target` is the file to write to, if it has to list each repo itself."""
        self.changes: list[ConfigChange] = []
        configured = repos.configured(config) + (repos.configured(target) if target else [])
        self._names = {_clone_of(repo): repo.name for repo in configured}  # by clone
        self._taken = {repo.name.casefold() for repo in configured}
        self._written = {_clone_of(repo) for repo in repos.configured(target or config)}

    @property
    def first_name(self) -> str | None:
        return next(iter(self._names.values()), None)

    def add(self, repo: Repo) -> str:
        """Add the repo unless it is there. Returns its name, which may not be the one asked for."""
        clone = _clone_of(repo)
        if clone in self._written:
            return self._names[clone]

        name = self._names.get(clone) or self._free_name(repo)
        self._written.add(clone)
        self._names[clone] = name
        self._taken.add(name.casefold())
        if name == layout.repo_name(repo.path):
            self.changes.append(ConfigChange("poly.repo", repo.path, repeats=True))
        else:
            self.changes.append(ConfigChange(f"poly.repo.{name}.path", repo.path))
        return name

    def _free_name(self, repo: Repo) -> str:
        name = repo.name.lstrip(".-") or "repo"
        if name.casefold() in self._taken:
            parent = os.path.basename(os.path.dirname(repo.path))
            name = f"{text.slug(parent)}-{name}"
        while name.casefold() in self._taken:
            name += "-2"
        return name


def _clone_of(repo: Repo) -> str:
    """Two paths may lead to one repo, through a link or through one of its worktrees."""
    return layout.clone_of(repo.path) if layout.git_dir(repo.path) else repo.path
