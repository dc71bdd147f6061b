"""The sets that a stacked set builds on."""

from gitpolytree.sets import lookup, member_state
from gitpolytree.sets.context import Context
from gitpolytree.sets.model import Member, Record


def sets_below(ctx: Context, record: Record) -> list[Record]:
    """The set's parent, that one's parent, and so on."""
    seen = {record.key}  # a name may be used again, and so close a circle
    below = []
    while (parent := lookup.parent_of(ctx, record)) and parent.key not in seen:
        seen.add(parent.key)
        record = member_state.follow_renames(parent)
        below.append(record)
    return below


def counterpart(parent: Record, member: Member) -> Member | None:
    """The parent's member whose branch is this one's base."""
    for other in parent.writable:
        if other.clone == member.clone and f"refs/heads/{other.branch}" == member.base:
            return other
    return None


def members_below(ctx: Context, record: Record, member: Member) -> list[tuple[Record, Member]]:
    """The members on whose branches this one stands, each with its set, the lowest first."""
    if not member.base.startswith("refs/heads/"):
        return []
    found = []
    for parent in sets_below(ctx, record):
        below = counterpart(parent, member)
        if not below:
            break
        found.append((parent, below))
        member = below
    return found[::-1]
