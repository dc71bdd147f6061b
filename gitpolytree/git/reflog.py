"""Where a ref has been, and why it moved. Git does not translate these messages."""

import os
from collections.abc import Iterable
from contextlib import suppress
from typing import NamedTuple

from gitpolytree import files
from gitpolytree.git import command, layout
from gitpolytree.git.handle import Git

PUSHED = "update by push"  # git's own message, in the log of a remote-tracking branch
AMENDED = "commit (amend)"
SANDBOX_COMMIT = "commit (sandbox)"


class RefMove(NamedTuple):
    old: str | None
    new: str
    message: str


def read(git: Git, ref: str) -> list[RefMove]:
    """The log of HEAD or of a full ref, oldest first."""
    find_folder = layout.require_git_dir if ref == "HEAD" else layout.common_dir
    folder = find_folder(git.git_dir or git.folder)
    if layout.uses_reftable(folder):
        return _ask_git(git, ref)

    # The file also says where the first move began, which `git reflog` does not show.
    moves = []
    for line in files.read_text(os.path.join(folder, "logs", ref)).split("\n"):
        facts, _, message = line.partition("\t")
        words = facts.split(" ")
        if len(words) > 2 and words[1].strip("0"):
            moves.append(RefMove(words[0] if words[0].strip("0") else None, words[1], message))
    return moves


def signatures(git: Git, refs: Iterable[str]) -> dict[str, tuple[int, int]]:
    """For each ref that has a log, a value that changes whenever that log does."""
    common = layout.common_dir(git.git_dir or git.folder)
    has_one_log = layout.uses_reftable(common)
    found = {}
    for ref in refs:
        log = "reftable/tables.list" if has_one_log else f"logs/{ref}"
        with suppress(FileNotFoundError, NotADirectoryError):
            stat = os.stat(f"{common}/{log}")
            found[ref] = (stat.st_size, stat.st_mtime_ns)
    return found


def _ask_git(git: Git, ref: str) -> list[RefMove]:
    options = ("--walk-reflogs", "--no-show-signature", "--format=%H %gs")
    moves: list[RefMove] = []
    for line in reversed(command.attempt(git, "log", *options, ref, "--").lines):
        commit, _, message = line.partition(" ")
        moves.append(RefMove(moves[-1].new if moves else None, commit, message))
    return moves
