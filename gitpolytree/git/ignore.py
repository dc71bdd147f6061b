"""Ignore rules, with git doing the matching."""

import re
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager

from gitpolytree import files
from gitpolytree.git import marked
from gitpolytree.git.run import attempt, failure, git, nul_separated


def ignored_entries(checkout: str) -> list[str]:
    """An ignored folder is one entry, ending in a slash: git does not look inside it."""
    return git(
        checkout, "ls-files", "-z", "--others", "--ignored", "--exclude-standard", "--directory"
    ).fields


def ignored_among(cwd: str, paths: Sequence[str], *options: str) -> set[str]:
    if not paths:
        return set()
    args = (*options, "check-ignore", "--no-index", "-z", "--stdin")
    result = attempt(cwd, *args, stdin=nul_separated([f"./{path}" for path in paths]))
    if result.code > 1:
        raise failure(args, result)
    return {path[2:] for path in result.fields}


@contextmanager
def matcher() -> Iterator[Callable[[Sequence[str], Sequence[str]], set[str]]]:
    """Match paths against patterns alone, in an empty repo that has no rules of its own."""

    def matching(patterns: Sequence[str], paths: Sequence[str]) -> set[str]:
        files.write(f"{scratch}/.git/rules", "\n".join(patterns))
        rules = ("-c", f"core.excludesFile={scratch}/.git/rules", "-c", "core.fsmonitor=false")
        return ignored_among(scratch, paths if patterns else (), *rules)

    with files.temporary_folder() as scratch:
        git(scratch, "init", "--quiet", "--template=")
        yield matching


def ensure_ignored(clone: str, worktree: str, paths: Sequence[str]) -> set[str]:
    """Add marked excludes where needed. Returns the paths that are ignored in the end.

    A path may end in a slash, for a folder that is not there yet.
    """
    ignored = ignored_among(worktree, paths)
    if missing := [path for path in paths if path not in ignored]:
        exact = ["/" + re.sub(r"([\\*?\[ ])", r"\\\1", path).replace("\n", "?") for path in missing]
        marked.set_excludes(
            clone, worktree, [*dict.fromkeys([*marked.excludes(clone, worktree), *exact])]
        )
        ignored |= ignored_among(worktree, missing)
    return ignored


def is_tracked(worktree: str, path: str) -> bool:
    return bool(git(worktree, "--literal-pathspecs", "ls-files", "-z", "--", path).out)
