"""Stopping plain `git push` on the placeholder branch of a set that has no name yet."""

import os

from gitpolytree import files
from gitpolytree.git import command, layout, refs
from gitpolytree.git.handle import Git

PLACEHOLDER_PREFIX = "poly/"

_KEY = f"includeIf.onbranch:{PLACEHOLDER_PREFIX}**.path"
_FILE = "poly-placeholder.config"
# Git sends each push to a remote helper of this name, and an alias stands in for that. Older
# gits look for aliases before they know the branch, so it cannot be in the included file.
_ALIAS = "alias.remote-name-this-branch-first"
_ADVICE = "!echo 'hint: name this branch first: git poly rename NEW' >&2; read -r request; false"
_CONTENT = """\
# Written by git poly: a placeholder branch is not pushed until it has a name.
[url "name-this-branch-first::"]
\tpushInsteadOf = ""
[protocol "name-this-branch-first"]
\tallow = user
"""


def is_placeholder(branch: str | None) -> bool:
    return branch is not None and branch.startswith(PLACEHOLDER_PREFIX)


def update(clone: Git, branch: str | None = None) -> None:
    """Keep the guard for just as long as the clone has a placeholder. `branch` was just made."""
    guard = os.path.join(layout.common_dir(clone.folder), _FILE)
    if not is_placeholder(branch) and not os.path.exists(guard):
        return
    with layout.repo_lock(clone.folder):
        if refs.read(clone, [f"refs/heads/{PLACEHOLDER_PREFIX}"]):
            files.write_if_changed(guard, _CONTENT)
            command.write(clone, "config", "--local", "--replace-all", _KEY, _FILE, _FILE)
            command.write(clone, "config", "--local", _ALIAS, _ADVICE)
        else:
            args = ("config", "--local", "--unset-all", _KEY, _FILE)
            command.attempt(clone, *args, own_session=True)
            command.attempt(clone, "config", "--local", "--unset", _ALIAS, own_session=True)
            files.discard(guard)
