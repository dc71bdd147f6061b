"""Our marked blocks in a clone's info/exclude. Each belongs to one folder, and leaves with it."""

import ast
import os
import re
from collections.abc import Sequence
from contextlib import suppress

from gitpolytree import files
from gitpolytree.git import layout

_CLOSING = "# end of git poly\n"


def _opening(owner: str) -> str:
    return f"# git poly, for {owner!a}\n"


def _block(owner: str) -> re.Pattern[str]:
    return re.compile(f"^{re.escape(_opening(owner))}(.*?)^{_CLOSING}", re.S | re.M)


def _file(clone: str) -> str:
    return os.path.realpath(os.path.join(layout.common_dir(clone), "info", "exclude"))


def pattern_for(path: str) -> str:
    """The pattern that matches just this path, from the top of a worktree."""
    return "/" + re.sub(r"([\\*?\[ ])", r"\\\1", path).replace("\n", "?")


def owners(clone: str) -> list[str]:
    """The folders that have a block."""
    found = []
    for quoted in re.findall(r"^# git poly, for (.+)$", files.read_text(_file(clone)), re.M):
        with suppress(SyntaxError, ValueError):  # someone has edited the line
            found.append(str(ast.literal_eval(quoted)))
    return found


def read(clone: str, owner: str) -> list[str]:
    content = files.read_text(_file(clone))
    if _opening(owner) not in content:
        return []
    match = _block(owner).search(content)
    return match[1].split("\n")[:-1] if match else []


def write(clone: str, owner: str, patterns: Sequence[str]) -> None:
    """Replace the owner's block. With no patterns, take it out."""
    if list(patterns) == read(clone, owner):
        return
    block = ""
    if patterns:
        block = _opening(owner) + "".join(f"{pattern}\n" for pattern in patterns) + _CLOSING
    with layout.repo_lock(clone):
        rest = _block(owner).sub("", files.read_text(_file(clone)))
        # Ours go first, because the user's last line may lack its newline.
        files.write(_file(clone), block + rest)


def add(clone: str, owner: str, paths: Sequence[str]) -> None:
    """Add these exact paths to the owner's block. A folder may end in a slash."""
    patterns = [*read(clone, owner), *(pattern_for(path) for path in paths)]
    write(clone, owner, list(dict.fromkeys(patterns)))
