"""Which of certain files a branch has changed since it left its base."""

from collections.abc import Iterable
from typing import NamedTuple

from gitpolytree.git import command
from gitpolytree.git.handle import Git


class ChangedFiles(NamedTuple):
    paths: list[str]
    fingerprint: bytes  # differs whenever their old or new content does


def among(git: Git, base: str, globs: Iterable[str]) -> ChangedFiles | None:
    """The changed files that match a glob at any depth, or None if git cannot compare them."""
    pathspecs = _at_any_depth(globs)
    options = ("-r", "-z", "--raw", "--merge-base")
    result = command.attempt(git, "diff-tree", *options, base, "HEAD", "--", *pathspecs)
    if result.code:
        return None
    return ChangedFiles(paths=result.fields[1::2], fingerprint=result.out)


def uncommitted_among(git: Git, globs: Iterable[str]) -> list[str]:
    """The edited, staged and untracked files that match a glob at any depth."""
    options = ("--porcelain", "-z", "--untracked-files=all", "--no-renames")
    result = command.run(
        git, "--no-optional-locks", "status", *options, "--", *_at_any_depth(globs)
    )
    return [line[len("XY ") :] for line in result.fields]


def _at_any_depth(globs: Iterable[str]) -> list[str]:
    return [f":(glob)**/{glob}" for glob in globs]
