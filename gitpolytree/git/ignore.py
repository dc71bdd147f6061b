"""Ignore rules, with git doing the matching."""

import os
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from typing import NamedTuple

from gitpolytree import files, temporary
from gitpolytree.git import command
from gitpolytree.git.handle import Git

_FIELDS_PER_MATCH = 4

Matcher = Callable[[Sequence[str], Sequence[str]], set[str]]


class Negation(NamedTuple):
    """A `!` rule, which takes a file out of what git ignores."""

    file: str
    line: int
    pattern: str


def ignored_entries(git: Git) -> list[str]:
    """An ignored folder is one entry, ending in a slash, because git does not look inside it."""
    options = ("-z", "--others", "--ignored", "--exclude-standard", "--directory")
    return command.read(git, "ls-files", *options).fields


def ignored_among(git: Git, paths: Sequence[str]) -> set[str]:
    """The paths that the rules ignore, tracked or not. A folder may end in a slash."""
    if not paths:
        return set()
    # With ./ in front, a name that begins with a colon is not read as pathspec magic.
    names = command.nul_separated(f"./{path}" for path in paths)
    found = command.ask(git, "check-ignore", "--no-index", "-z", "--stdin", stdin=names)
    return {path.removeprefix("./") for path in found.fields} if found else set()


def untracked_and_ignored(git: Git, paths: Sequence[str]) -> bool:
    """Whether any of the paths is ignored, and is not tracked. If git cannot tell, it may be."""
    if not paths:
        return False
    names = command.nul_separated(f"./{path}" for path in paths)
    return command.attempt(git, "check-ignore", "-z", "--stdin", stdin=names).code != 1


def overriding_excludes(git: Git, paths: Sequence[str]) -> dict[str, Negation]:
    """For each path that has one, the `!` rule that an entry in info/exclude cannot beat."""
    if not paths:
        return {}
    names = command.nul_separated(f"./{path}" for path in paths)
    result = command.ask(git, "check-ignore", "--no-index", "-v", "-z", "--stdin", stdin=names)
    fields = result.fields if result else []

    found = {}
    for start in range(0, len(fields), _FIELDS_PER_MATCH):
        file, line, pattern, path = fields[start : start + _FIELDS_PER_MATCH]
        is_the_users_global_file = os.path.isabs(file) and not file.endswith("/info/exclude")
        if pattern.startswith("!") and not is_the_users_global_file:
            rule = Negation(os.path.join(git.folder, file), int(line), pattern)
            found[path.removeprefix("./")] = rule
    return found


@contextmanager
def matcher() -> Iterator[Matcher]:
    """A function that takes patterns and paths, and gives the paths that match.

    It works in an empty repo, so that no other rule has a say.
    """

    def matching(patterns: Sequence[str], paths: Sequence[str]) -> set[str]:
        if not patterns:
            return set()
        files.write(rules, "\n".join(patterns))
        return ignored_among(git.with_settings(f"core.excludesFile={rules}"), paths)

    with temporary.folder() as folder:
        git = Git(folder, hooks=False)
        rules = f"{folder}/.git/rules"
        command.run(git, "init", "--quiet", "--template=")
        yield matching
