"""Finding a worktree's files by their names, in any folder."""

from collections.abc import Iterable

from gitpolytree.git import command
from gitpolytree.git.handle import Git


def in_worktree(git: Git, globs: Iterable[str]) -> list[str]:
    """Those that are tracked or not ignored. A sparse checkout may lack some of them."""
    pathspecs = [f":(glob)**/{glob}" for glob in globs]
    options = ("-z", "--cached", "--others", "--exclude-standard")
    return sorted(set(command.read(git, "ls-files", *options, "--", *pathspecs).fields))
