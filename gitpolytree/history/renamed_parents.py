"""Following a stacked set's base when the branch of the set below it is renamed."""

import re

from gitpolytree.git import reflog, refs
from gitpolytree.sets.model import Member, Record

# `git poly rename` copies the branch and then deletes the old one. Either way the log moves along.
_NEW_NAME = re.compile(r"Branch: (?:renamed|copied) (\S+) to \S+", re.I)


def follow(record: Record, member: Member) -> Member:
    """The member, with its base under its present name."""
    if not record.parent or not member.base.startswith("refs/heads/"):
        return member
    git = member.clone_git
    branches = refs.read(git, ["refs/heads"])
    if member.base in branches:
        return member
    for ref in branches:
        renames = (_NEW_NAME.fullmatch(move.message) for move in reflog.read(git, ref))
        if any(rename and rename[1] == member.base for rename in renames):
            return member._replace(base=ref)
    return member
