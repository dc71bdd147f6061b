"""Copying, renaming and deleting branches, with their config."""

import os

from gitpolytree import files
from gitpolytree.git import command, layout, worktrees
from gitpolytree.git.handle import Git, GitError


def copy(git: Git, old: str, new: str) -> None:
    """Make a second branch with the same commit, reflog and config."""
    # On a full disk git leaves its draft of the reflog behind, and then fails every later copy.
    draft = os.path.join(layout.common_dir(git.folder), "logs/refs/.tmp-renamed-log")
    with layout.repo_lock(git.folder):
        files.discard(draft)
        command.write(git, "branch", "--copy", "--", old, new)


def rename(git: Git, old: str, new: str) -> None:
    with layout.repo_lock(git.folder):
        command.write(git, "branch", "--move", "--", old, new)


def delete(clone: Git, branch: str, commit: str) -> bool:
    """Delete it only at that commit, and only if no worktree is on it. Says whether it went."""
    with layout.repo_lock(clone.folder):
        if worktrees.holder(clone, branch):
            return False
        try:
            command.write(clone, "update-ref", "-d", f"refs/heads/{branch}", commit)
        except GitError:
            return False
        if _may_have_config(clone, branch):
            args = ("config", "--local", "--remove-section", f"branch.{branch}")
            command.attempt(clone, *args, own_session=True)
        return True


def _may_have_config(clone: Git, branch: str) -> bool:
    """Most branches have none, and looking at the file saves a process."""
    start_of_heading = '"' + branch.partition('"')[0]
    config_file = os.path.join(layout.common_dir(clone.folder), "config")
    return start_of_heading in files.read_text(config_file)


def set_config(clone: Git, branch: str, key: str, value: str) -> None:
    with layout.repo_lock(clone.folder):
        name = f"branch.{branch}.{key}"
        command.write(clone, "config", "--local", "--replace-all", "--", name, value)


def set_upstream(clone: Git, branch: str, remote: str) -> None:
    """Track the remote's branch of the same name."""
    set_config(clone, branch, "remote", remote)
    set_config(clone, branch, "merge", f"refs/heads/{branch}")
