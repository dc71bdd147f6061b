"""Where a member's base and pushed branch were before our last fetch.

When a remote deletes a branch, the fetch deletes its ref here, and the reflog with it.
"""

import os
from collections.abc import Mapping, Sequence
from typing import NamedTuple

from gitpolytree.history import branch_log
from gitpolytree.sets import stored
from gitpolytree.sets.model import Member, Record

_MOST_FORMER_TIPS = 100


class LastSeen(NamedTuple):
    """The commits may have been collected since."""

    tips: dict[str, str]  # by ref
    former_tips: dict[str, list[str]]  # by ref: where it was before that, oldest first

    def once_in_base(self, member: Member) -> list[str]:
        """Every commit that the base is known to have been at, by its reflog too."""
        base = member.base
        latest = [self.tips[base]] if base in self.tips else []
        logged = branch_log.former_tips(member.clone_git, base)
        return [*logged, *self.former_tips.get(base, []), *latest]


def read(record: Record, member: Member) -> LastSeen:
    def build(fields: stored.Fields) -> LastSeen:
        refs = fields.dict_of("former", list)
        former = {ref: fields.child("former").list_of(ref, str) for ref in refs}
        return LastSeen(fields.dict_of("refs", str), former)

    return stored.read_cache(record.paths.member(member.name).last_seen, build)


def note(
    record: Record,
    member: Member,
    tips: Mapping[str, str],
    former_tips: Mapping[str, Sequence[str]],
) -> None:
    """Both are by ref."""
    known = read(record, member)
    former = dict(known.former_tips)
    for ref, earlier in former_tips.items():
        if earlier:
            all_tips = dict.fromkeys([*former.get(ref, []), *earlier])
            former[ref] = list(all_tips)[-_MOST_FORMER_TIPS:]
    now = LastSeen({**known.tips, **tips}, former)

    # A removal may just have taken the set, whose state must not be made again.
    if now != known and os.path.isdir(record.paths.state):
        data = {"refs": now.tips, "former": now.former_tips}
        stored.write(record.paths.member(member.name).last_seen, data, durable=False)
