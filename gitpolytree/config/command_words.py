"""A command from the config, as the words that a shell would make of it. No shell runs."""

import os
import re
import shlex

from gitpolytree.errors import UsageError

_HOME_VARIABLE = re.compile(r"\A\$(HOME|\{HOME\})(?=/|\Z)")
_OPTION_OR_ASSIGNMENT = re.compile(r"[\w-]+=")


def split(line: str, what: str) -> tuple[str, ...]:
    """`what` names the line in an error. The home folder expands in `~/x` and in `--flag=~/x`."""
    try:
        words = shlex.split(line)
    except ValueError as error:
        raise UsageError(f"{what} cannot be read: {error}", "fix its quotes") from None

    expanded = []
    for word in words:
        start = _OPTION_OR_ASSIGNMENT.match(word)
        prefix = start[0] if start else ""
        expanded.append(prefix + with_home(word.removeprefix(prefix)))
    return tuple(expanded)


def with_home(value: str) -> str:
    """The value with the home folder in place of a leading `~`, `$HOME` or `${HOME}`."""
    return os.path.expanduser(_HOME_VARIABLE.sub("~", value))
