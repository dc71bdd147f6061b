"""Where a member's base and pushed branch were before our last fetch.

When a remote deletes a branch, the fetch deletes its ref here, and the reflog with it.
"""

import os
from collections.abc import Mapping

from gitpolytree.sets import stored
from gitpolytree.sets.model import Member, Record


def read(record: Record, member: Member) -> dict[str, str]:
    """Commits by ref. They may have been collected since."""
    path = record.paths.member(member.name).last_seen
    return stored.read_cache(path, lambda fields: fields.dict_of("refs", str))


def note(record: Record, member: Member, commits_by_ref: Mapping[str, str]) -> None:
    known = read(record, member)
    # A removal may just have taken the set, whose state must not be made again.
    if not commits_by_ref.items() <= known.items() and os.path.isdir(record.paths.state):
        path = record.paths.member(member.name).last_seen
        stored.write(path, {"refs": {**known, **commits_by_ref}}, durable=False)
