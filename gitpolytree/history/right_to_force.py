"""The rewrites that `sync` has made and proved. Only these does `push` force without a flag."""

from typing import NamedTuple

from gitpolytree.git import commits, refs
from gitpolytree.sets import stored
from gitpolytree.sets.model import Member, Record

_MOST_REMEMBERED = 100


class Rewrite(NamedTuple):
    before: str
    after: str


def _read(record: Record, member: Member) -> list[Rewrite]:
    path = record.paths.member(member.name).rewrites
    pairs = stored.read_cache(path, lambda fields: fields.pairs("rewrites"))
    return [Rewrite(before, after) for before, after in pairs]


def grant(record: Record, member: Member, rewrite: Rewrite) -> None:
    rewrites = [*_read(record, member), rewrite][-_MOST_REMEMBERED:]
    rows = [[each.before, each.after] for each in rewrites]
    stored.write(record.paths.member(member.name).rewrites, {"rewrites": rows})


def covers(record: Record, member: Member, tip: str, remote_commit: str) -> bool:
    """Whether an unbroken chain of proved rewrites leads from the remote's commit to the tip."""
    git = member.clone_git
    reached = tip
    for before, after in reversed(_read(record, member)):
        are_there = all(refs.commit_of(git, name) for name in (before, after))
        if are_there and commits.is_ancestor(git, after, reached):
            if commits.is_ancestor(git, remote_commit, before):
                return True
            reached = before
    return False
