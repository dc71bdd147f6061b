"""Finding a worktree's files by their names, in any folder."""

from collections.abc import Iterable, Sequence

from gitpolytree.git import command
from gitpolytree.git.handle import Git


def in_worktree(git: Git, globs: Iterable[str]) -> list[str]:
    """Those that are tracked or not ignored. A sparse checkout may lack some of them."""
    pathspecs = [f":(glob)**/{glob}" for glob in globs]
    options = ("-z", "--cached", "--others", "--exclude-standard")
    return sorted(set(command.read(git, "ls-files", *options, "--", *pathspecs).fields))


def untracked_among(git: Git, paths: Sequence[str]) -> list[str]:
    """Those of the paths that are neither tracked nor ignored."""
    options = ("-z", "--others", "--exclude-standard")
    return command.read(git, "--literal-pathspecs", "ls-files", *options, "--", *paths).fields
