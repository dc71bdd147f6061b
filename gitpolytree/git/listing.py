"""Listing some of a worktree's files."""

from collections.abc import Iterable

from gitpolytree.git import command
from gitpolytree.git.handle import Git


def tracked_named(git: Git, names: Iterable[str]) -> list[str]:
    """The tracked files, in any folder, whose name matches one of these globs."""
    patterns = [f":(glob)**/{name}" for name in names]
    return sorted(set(command.read(git, "ls-files", "-z", "--", *patterns).fields))


def unignored_files(git: Git, folder: str) -> list[str]:
    """The tracked and untracked files below a folder, which is empty for the top."""
    options = ("-z", "--cached", "--others", "--exclude-standard")
    found = command.read(git, "--literal-pathspecs", "ls-files", *options, "--", folder or ".")
    return sorted(set(found.fields))
