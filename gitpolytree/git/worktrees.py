"""Worktrees as git porcelain reports them, which is the authority before any change."""

import os
from typing import NamedTuple

from gitpolytree import files
from gitpolytree.git import layout
from gitpolytree.git.run import attempt, git


class Worktree(NamedTuple):
    path: str
    head: str | None
    branch: str | None
    locked: str | None  # the reason, which may be empty


def listed(clone: str) -> list[Worktree]:
    """Every worktree; the main checkout, or the bare repo, comes first."""
    output = os.fsdecode(git(clone, "worktree", "list", "--porcelain", "-z").out)
    found = []
    for block in output.split("\0\0")[:-1]:
        facts = dict(line.partition(" ")[::2] for line in block.split("\0"))
        head = facts.get("HEAD", "")
        branch = facts.get("branch", "").removeprefix("refs/heads/")
        found.append(
            Worktree(
                facts["worktree"],
                head if head.strip("0") else None,
                branch or None,
                facts.get("locked"),
            )
        )
    return found


def holder(clone: str, branch: str) -> str | None:
    """The worktree that has the branch checked out, or is rebasing or bisecting it."""
    for worktree in listed(clone):
        admin = None if worktree.branch else layout.git_dir(worktree.path)
        if branch in (worktree.branch, admin and layout.branch_in_operation(admin)):
            return worktree.path
    return None


def register(clone: str, path: str, branch: str | None, commit: str) -> None:
    """Add a worktree with no files yet. The caller holds the repo's lock."""
    where = (path, branch) if branch else ("--detach", path, commit)
    git(clone, "worktree", "add", "--quiet", "--no-checkout", *where)


def unregister(clone: str, path: str) -> None:
    """Clear one registration. `worktree remove` refuses those that a crash left unfinished."""
    with layout.repo_lock(clone):
        if admin := layout.registrations(clone).get(path):
            files.remove_tree(admin)


def delete_branch(clone: str, branch: str, commit: str) -> bool:
    """Delete it only at that commit, and only if no worktree is on it."""
    with layout.repo_lock(clone):
        if holder(clone, branch):
            return False
        if attempt(clone, "update-ref", "-d", f"refs/heads/{branch}", commit).code:
            return False
        heading = '"' + branch.partition('"')[0]
        if heading in files.read_text(os.path.join(layout.common_dir(clone), "config")):
            attempt(clone, "config", "--local", "--remove-section", f"branch.{branch}")
        return True


def set_upstream(clone: str, branch: str, remote: str) -> None:
    """Track the branch of the same name. The caller holds the repo's lock."""
    git(clone, "config", "--local", f"branch.{branch}.remote", remote)
    git(
        clone,
        "config",
        "--local",
        "--replace-all",
        f"branch.{branch}.merge",
        f"refs/heads/{branch}",
    )
