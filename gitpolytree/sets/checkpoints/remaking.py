"""Keeping a member's checkpoints while its deleted worktree is made again.

The rest of its private state describes the old worktree, and goes to the trash. The checkpoints
may hold the only copy of the files that were deleted.
"""

import os
from collections.abc import Sequence

from gitpolytree import files
from gitpolytree.sets.model import Member, Record


def _waiting_place(record: Record, member: Member) -> str:
    return os.path.join(record.paths.checkpoints, "waiting", member.name)


def set_aside(record: Record, members: Sequence[Member]) -> None:
    """They stay aside if the member cannot be made, until a later attempt succeeds."""
    for member in members:
        home = record.paths.member(member.name).checkpoints
        if os.path.isdir(home):
            _replace(_waiting_place(record, member), home)


def bring_back(record: Record, members: Sequence[Member]) -> None:
    for member in members:
        waiting = _waiting_place(record, member)
        if os.path.isdir(waiting):
            _replace(record.paths.member(member.name).checkpoints, waiting)


def _replace(target: str, source: str) -> None:
    files.remove_tree(target)
    os.makedirs(os.path.dirname(target), exist_ok=True)
    os.rename(source, target)
