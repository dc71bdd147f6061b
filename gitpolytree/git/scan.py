"""Linked worktrees as dulwich lists them, for scans that would otherwise start git in each repo."""

import os

from gitpolytree import files
from gitpolytree.git import layout, worktrees
from gitpolytree.git.handle import Git
from gitpolytree.git.worktrees import Worktree


def linked_worktrees(clone: str) -> list[Worktree]:
    """Sorted by path. Before anything is changed, `worktrees.listed` confirms the answer."""
    common = layout.common_dir(clone)
    if layout.uses_reftable(common):  # dulwich misreads these repos
        return _ask_git(clone)

    # Importing dulwich takes longer than most commands do.
    from dulwich.repo import Repo  # noqa: PLC0415
    from dulwich.worktree import list_worktrees  # noqa: PLC0415

    try:
        with Repo(common) as repo:
            linked = list_worktrees(repo)[1:]
    except Exception:  # it raises many kinds, for repos and config that git itself takes
        return _ask_git(clone)

    git_dirs = layout.registrations(clone)
    found = []
    for info in linked:
        path = os.path.normpath(info.path)
        branch = os.fsdecode(info.branch).removeprefix("refs/heads/") if info.branch else None
        reason = files.read_bytes(f"{git_dirs[path]}/locked") if path in git_dirs else None
        locked = None if reason is None else os.fsdecode(reason).strip()
        found.append(Worktree(path, info.head.decode() if info.head else None, branch, locked))
    return sorted(found)


def _ask_git(clone: str) -> list[Worktree]:
    return sorted(worktrees.listed(Git.at(clone))[1:])
