"""Where a ref has been, and why it moved. Git does not translate these messages."""

import os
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


def signature(git: Git, ref: str) -> tuple[int, int] | None:
    """A value that changes whenever this ref's log does."""
    common = layout.common_dir(git.git_dir or git.folder)
    log = "reftable/tables.list" if layout.uses_reftable(common) else f"logs/{ref}"
    try:
        found = os.stat(os.path.join(common, log))
    except (FileNotFoundError, NotADirectoryError):
        return None
    return found.st_size, found.st_mtime_ns


def _ask_git(git: Git, ref: str) -> list[RefMove]:
    options = ("--walk-reflogs", "--no-show-signature", "--format=%H %gs")
    moves: list[RefMove] = []
    for line in reversed(command.attempt(git, "log", *options, ref, "--").lines):
        commit, _, message = line.partition(" ")
        moves.append(RefMove(moves[-1].new if moves else None, commit, message))
    return moves
