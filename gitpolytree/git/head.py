"""What a worktree's HEAD is on, and which operation is unfinished there."""

import os
from enum import StrEnum

from gitpolytree import files
from gitpolytree.git import command, layout
from gitpolytree.git.handle import Git


class Operation(StrEnum):
    """Each value is also the name of the git command that continues it."""

    REBASE = "rebase"
    AM = "am"
    MERGE = "merge"
    CHERRY_PICK = "cherry-pick"
    REVERT = "revert"
    BISECT = "bisect"


# What each one leaves in the git dir. The first that is there counts.
_MARKERS = {
    "rebase-merge": Operation.REBASE,
    "rebase-apply/applying": Operation.AM,
    "rebase-apply": Operation.REBASE,
    "MERGE_HEAD": Operation.MERGE,
    "CHERRY_PICK_HEAD": Operation.CHERRY_PICK,
    "REVERT_HEAD": Operation.REVERT,
    "sequencer": Operation.CHERRY_PICK,
    "BISECT_LOG": Operation.BISECT,
}


def operation_by_files(git_dir: str) -> Operation | None:
    """The unfinished operation, found without running git, as a sandbox's git dir requires."""
    for marker, operation in _MARKERS.items():
        if os.path.exists(f"{git_dir}/{marker}"):
            return operation
    return None


def operation(git_dir: str) -> Operation | None:
    if found := operation_by_files(git_dir):
        return found
    if layout.uses_reftable(git_dir):  # there, these two markers are refs and not files
        for ref in ("CHERRY_PICK_HEAD", "REVERT_HEAD"):
            if command.attempt(Git("/", git_dir), "rev-parse", "-q", "--verify", ref).code == 0:
                return _MARKERS[ref]
    return None


def operation_in(worktree: str) -> Operation | None:
    return operation(layout.require_git_dir(worktree))


def branch_in_operation(git_dir: str) -> str | None:
    """The branch that a rebase or a bisect has detached HEAD from."""
    for name in ("rebase-merge/head-name", "rebase-apply/head-name", "BISECT_START"):
        line = files.read_text(os.path.join(git_dir, name)).strip()
        if line and line != "detached HEAD":
            return line.removeprefix("refs/heads/")
    return None


def branch_of_git_dir(git_dir: str) -> str | None:
    if layout.uses_reftable(git_dir):
        ref = command.attempt(Git("/", git_dir), "symbolic-ref", "-q", "HEAD").text
    else:
        ref = files.read_text(os.path.join(git_dir, "HEAD")).rstrip("\n").removeprefix("ref: ")
    return ref.removeprefix("refs/heads/") if ref.startswith("refs/heads/") else None


def current_branch(worktree: str) -> str | None:
    """None if HEAD is detached, or if there is no working repo there."""
    git_dir = layout.git_dir(worktree)
    return branch_of_git_dir(git_dir) if git_dir else None


def attach(git: Git, branch: str, why: str) -> None:
    """Put HEAD on a branch, and leave the index and the files alone."""
    command.write(git, "symbolic-ref", "-m", why, "HEAD", f"refs/heads/{branch}")


def detach(git: Git, commit: str, why: str) -> None:
    """Put HEAD on a commit, and leave the index and the files alone."""
    command.write(git, "update-ref", "--no-deref", "-m", why, "HEAD", commit)
