"""The handle that every git operation takes: where git runs, and what it may do there."""

import os
from collections.abc import Mapping
from types import MappingProxyType
from typing import NamedTuple

from gitpolytree.errors import PolyError

# `git rev-parse --local-env-vars`, without GIT_CONFIG*, which carries the user's `git -c`.
REPOSITORY_VARIABLES = (
    "GIT_ALTERNATE_OBJECT_DIRECTORIES",
    "GIT_COMMON_DIR",
    "GIT_DIR",
    "GIT_GRAFT_FILE",
    "GIT_IMPLICIT_WORK_TREE",
    "GIT_INDEX_FILE",
    "GIT_INTERNAL_SUPER_PREFIX",
    "GIT_NO_REPLACE_OBJECTS",
    "GIT_OBJECT_DIRECTORY",
    "GIT_PREFIX",
    "GIT_REPLACE_REF_BASE",
    "GIT_SHALLOW_FILE",
    "GIT_WORK_TREE",
)

# These would change what our own arguments mean to git.
_ARGUMENT_VARIABLES = (
    "GIT_DIFF_OPTS",
    "GIT_GLOB_PATHSPECS",
    "GIT_ICASE_PATHSPECS",
    "GIT_LITERAL_PATHSPECS",
    "GIT_NOGLOB_PATHSPECS",
)

# A setting with no effect. It marks a git that rewrites a member, in case that outlives us.
REWRITING = "gitpoly.rewriting=true"


class GitError(PolyError):
    """Git ran, and failed."""


class Git(NamedTuple):
    folder: str  # where git runs
    git_dir: str | None = None  # by default, git finds it from the folder
    work_tree: str | None = None
    hooks: bool = True  # whether git may run hooks and a file system monitor
    settings: tuple[str, ...] = ()  # KEY=VALUE, as for `git -c`
    env: Mapping[str, str] = MappingProxyType({})

    @classmethod
    def at(cls, folder: str) -> "Git":
        """For a checkout, a bare repo or any other folder."""
        is_bare = os.path.isfile(f"{folder}/HEAD") and os.path.isdir(f"{folder}/objects")
        if is_bare and not os.path.lexists(f"{folder}/.git"):
            # Under safe.bareRepository=explicit, git only opens a bare repo that is named.
            return cls(folder, git_dir=folder)
        return cls(folder)

    def without_hooks(self) -> "Git":
        return self._replace(hooks=False)

    def with_settings(self, *settings: str) -> "Git":
        return self._replace(settings=(*self.settings, *settings))

    def with_env(self, **variables: str) -> "Git":
        return self._replace(env={**self.env, **variables})

    def with_index(self, path: str) -> "Git":
        """Use this file in place of the worktree's index."""
        return self.with_settings("core.splitIndex=false").with_env(GIT_INDEX_FILE=path)

    def borrowing(self, objects: str) -> "Git":
        """Also read the objects in this folder."""
        escaped = objects.replace("\\", "\\\\").replace('"', '\\"').replace("\n", "\\n")
        folders = f'"{escaped}"'
        if earlier := self.env.get("GIT_ALTERNATE_OBJECT_DIRECTORIES"):
            folders = f"{earlier}:{folders}"
        return self.with_env(GIT_ALTERNATE_OBJECT_DIRECTORIES=folders)


def scrub_environment() -> None:
    """Forget the repo that a hook or an alias started us in, for us and all our children."""
    for name in (*REPOSITORY_VARIABLES, *_ARGUMENT_VARIABLES):
        os.environ.pop(name, None)
