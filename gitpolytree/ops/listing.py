"""All sets, each with the cheap part of its state."""

from typing import NamedTuple

from gitpolytree import parallel
from gitpolytree.errors import PolyError
from gitpolytree.git import status
from gitpolytree.git.run import GitError
from gitpolytree.model import Member, Record
from gitpolytree.ops import lookup
from gitpolytree.ops.context import Context
from gitpolytree.provision import state
from gitpolytree.sets import assess, live, progress
from gitpolytree.sets.assess import Glance
from gitpolytree.sets.names import is_placeholder
from gitpolytree.sets.store import last_used


class MemberLine(NamedTuple):
    member: Member
    glance: Glance
    ahead: int = 0
    stale: bool = False


class SetLine(NamedTuple):
    record: Record
    members: list[MemberLine]
    used: float
    agents: list[str]
    incomplete: bool

    @property
    def unnamed(self) -> bool:
        return any(is_placeholder(line.glance.branch) for line in self.members)


def every_set(ctx: Context) -> tuple[list[Record], list[PolyError]]:
    records, unreadable = lookup.recorded(ctx)
    return records + lookup.discovered(ctx, records), list(unreadable.values())


def list_sets(
    ctx: Context, team: str | None = None, polling: bool = False
) -> tuple[list[SetLine], list[PolyError]]:
    """Most recently used first, with the sets that could not be read."""
    records, problems = (lookup.team(ctx, team), []) if team else every_set(ctx)
    lines = []
    for record in records:
        incomplete = ctx.store.is_changing(record.folder)
        try:
            record = record if incomplete else lookup.up_to_date(ctx, record)
        except PolyError as error:
            problems.append(error.about(record.name))
        lines.append(
            SetLine(record, [], last_used(record), [*live.agents(record).values()], incomplete)
        )

    def look(pair: tuple[SetLine, Member]) -> MemberLine:
        line, member = pair
        if line.incomplete:
            return MemberLine(member, Glance("incomplete", status.NO_CHANGES, None, member.branch))
        try:
            # Saving the refreshed index speeds the next look, but could get in an agent's way.
            seen = assess.glance(member, refresh=not (polling or line.agents))
            return MemberLine(
                member, seen, _ahead(member, seen), state.is_stale(line.record, member)
            )
        except GitError:
            return MemberLine(member, Glance("broken", status.NO_CHANGES, None, member.branch))

    pairs = [(line, member) for line in lines for member in line.record.members]
    for (line, _), found in zip(pairs, parallel.run_all(look, pairs, ctx.jobs), strict=True):
        line.members.append(found)
    return sorted(lines, key=lambda line: -line.used), problems


def _ahead(member: Member, seen: Glance) -> int:
    head = seen.changes.head
    if not head or not member.base or member.reference or progress.is_pristine(member, head):
        return 0
    return progress.divergence(member, head, member.base)[1]
