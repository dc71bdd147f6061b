"""Listing some of a worktree's files."""

from gitpolytree.git import command
from gitpolytree.git.handle import Git


def unignored_files(git: Git, folder: str) -> list[str]:
    """The tracked and untracked files below a folder, which is empty for the top."""
    options = ("-z", "--cached", "--others", "--exclude-standard")
    args = ("--literal-pathspecs", "ls-files", *options, "--", folder or ".")
    found = command.read(git.without_hooks(), *args)
    return sorted(set(found.fields))
