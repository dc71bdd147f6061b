"""Comparing what is staged in two worktrees, or in one at two times."""

from gitpolytree import hashing
from gitpolytree.git import command
from gitpolytree.git.handle import Git


def _differences(git: Git, commit: str) -> bytes:
    """A path that `git add -N` has only announced has no content, and does not count."""
    form = ("--raw", "-z", "--no-abbrev", "--no-renames", "--ignore-submodules=none")
    args = ("diff-index", "--cached", "--ita-invisible-in-index", *form, commit, "--")
    return command.read(git, *args).out


def fingerprint(git: Git, commit: str) -> str:
    """Equal for two indexes that differ from the commit in the same way."""
    return hashing.digest(_differences(git, commit))


def holds_exactly(git: Git, commit: str) -> bool:
    return not _differences(git, commit)
