"""Listing some of a worktree's files."""

from collections.abc import Iterable, Sequence

from gitpolytree.git import command
from gitpolytree.git.handle import Git


def unignored_files(git: Git, folder: str) -> list[str]:
    """The tracked and untracked files below a folder, which is empty for the top."""
    options = ("-z", "--cached", "--others", "--exclude-standard")
    args = ("--literal-pathspecs", "ls-files", *options, "--", folder or ".")
    found = command.read(git.without_hooks(), *args)
    return sorted(set(found.fields))


def by_name(git: Git, globs: Iterable[str]) -> list[str]:
    """Those in any folder that are tracked or not ignored.

    A sparse checkout may lack some of them.
    """
    pathspecs = [f":(glob)**/{glob}" for glob in globs]
    options = ("-z", "--cached", "--others", "--exclude-standard")
    return sorted(set(command.read(git, "ls-files", *options, "--", *pathspecs).fields))


def untracked_among(git: Git, paths: Sequence[str]) -> list[str]:
    """Those of the paths that are neither tracked nor ignored."""
    options = ("-z", "--others", "--exclude-standard")
    return command.read(git, "--literal-pathspecs", "ls-files", *options, "--", *paths).fields
