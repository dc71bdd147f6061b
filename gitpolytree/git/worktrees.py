"""Worktrees and their branches as git porcelain reports them, which decides before any change."""

import os
from typing import NamedTuple

from gitpolytree import files
from gitpolytree.git import command, head, layout
from gitpolytree.git.handle import Git


class Worktree(NamedTuple):
    path: str
    head: str | None
    branch: str | None
    locked: str | None  # the reason, which may be empty


def listed(clone: Git) -> list[Worktree]:
    """Every worktree. The main checkout, or the bare repo, comes first."""
    output = os.fsdecode(command.read(clone, "worktree", "list", "--porcelain", "-z").out)
    found = []
    for block in output.split("\0\0")[:-1]:
        facts = {}
        for line in block.split("\0"):
            key, _, value = line.partition(" ")
            facts[key] = value
        commit = facts.get("HEAD", "")
        worktree = Worktree(
            path=facts["worktree"],
            head=commit if commit.strip("0") else None,
            branch=facts.get("branch", "").removeprefix("refs/heads/") or None,
            locked=facts.get("locked"),
        )
        found.append(worktree)
    return found


def holder(clone: Git, branch: str) -> str | None:
    """The worktree that has the branch checked out, or is rebasing or bisecting it."""
    for worktree in listed(clone):
        if worktree.branch == branch:
            return worktree.path
        git_dir = None if worktree.branch else layout.git_dir(worktree.path)
        if git_dir and head.branch_in_operation(git_dir) == branch:
            return worktree.path
    return None


def register(
    clone: Git, path: str, branch: str | None, commit: str, *, shared: bool = False
) -> None:
    """Add a worktree with no files yet. The caller holds the repo's lock.

    A `shared` branch may be checked out elsewhere too.
    """
    where = (path, branch) if branch else ("--detach", path, commit)
    force = ["--force"] if shared else []
    command.write(clone, "worktree", "add", "--quiet", "--no-checkout", *force, *where)


def unregister(clone: Git, path: str) -> None:
    """Clear one registration. `git worktree remove` refuses those that a crash left unfinished."""
    with layout.repo_lock(clone.folder):
        if git_dir := layout.registrations(clone.folder).get(path):
            files.remove_tree(git_dir)


def repair(clone: Git, path: str) -> None:
    """Tell the clone where one of its worktrees is now. The caller holds the repo's lock."""
    command.write(clone, "worktree", "repair", path)
