"""Finding the `!` rules that take a file out of what git ignores."""

import os
from collections.abc import Sequence
from typing import NamedTuple

from gitpolytree.git import command
from gitpolytree.git.handle import Git

_FIELDS_PER_MATCH = 4


class Negation(NamedTuple):
    file: str
    line: int
    pattern: str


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
