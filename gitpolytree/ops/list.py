"""List all sets, each with the part of its state that is quick to find."""

from typing import NamedTuple

from gitpolytree import parallel
from gitpolytree.access import reading
from gitpolytree.errors import PolyError, combine
from gitpolytree.git import push_guard
from gitpolytree.git.handle import GitError
from gitpolytree.history import overview, own_work
from gitpolytree.sets import describe, lookup, member_state, running_agents, setup_state
from gitpolytree.sets.context import Context
from gitpolytree.sets.member_state import MemberState
from gitpolytree.sets.model import Health, Member, Record
from gitpolytree.sets.store import last_used
from gitpolytree.sets.stored import Json


class ListRequest(NamedTuple):
    team: str | None = None
    polling: bool = False  # it is asked again and again, so it must stay out of an agent's way


class ListedMember(NamedTuple):
    state: MemberState
    ahead: int = 0
    stale: bool = False


class ListedSet(NamedTuple):
    record: Record
    members: list[ListedMember]
    used: float
    agents: list[str]
    incomplete: bool

    @property
    def unnamed(self) -> bool:
        return any(push_guard.is_placeholder(each.state.branch) for each in self.members)


class ListResult(NamedTuple):
    sets: list[ListedSet]  # most recently used first
    failure: PolyError | None  # names the sets that could not be read


def run(ctx: Context, request: ListRequest) -> ListResult:
    problems: list[PolyError] = []
    if request.team:
        records = lookup.team(ctx, request.team)
    else:
        records, unreadable = lookup.every_set(ctx)
        problems += unreadable.values()

    sets = []
    for record in records:
        incomplete = ctx.store.is_changing(record.key)
        if not incomplete:
            try:
                record = reading.up_to_date(ctx, record)
            except PolyError as error:
                problems.append(error.about(record.name))
        agents = list(running_agents.running(record).values())
        sets.append(ListedSet(record, [], last_used(record), agents, incomplete=incomplete))

    # The members of all sets share one pool of workers.
    pairs = [(each, member) for each in sets for member in each.record.members]
    found = parallel.run_all(lambda pair: _look(*pair, request), pairs, ctx.jobs)
    for (each, _), listed_member in zip(pairs, found, strict=True):
        each.members.append(listed_member)

    sets.sort(key=lambda each: each.used, reverse=True)
    return ListResult(sets, combine(problems) if problems else None)


def _look(listed: ListedSet, member: Member, request: ListRequest) -> ListedMember:
    if listed.incomplete:
        return ListedMember(MemberState.unknown(member, Health.INCOMPLETE))

    record = listed.record
    is_quiet = not (request.polling or listed.agents)
    try:
        state = member_state.read(record, member, refresh_index=is_quiet)
        tip = None if member.reference else overview.tip_of(state)
        ahead = own_work.measure(record, overview.as_checked_out(state), tip).ahead if tip else 0
    except GitError:
        return ListedMember(MemberState.unknown(member, Health.BROKEN))
    return ListedMember(state, ahead, stale=setup_state.is_stale(record, member))


def _set_json(listed: ListedSet) -> Json:
    repos = {
        each.state.name: describe.worktree(each.state) | {"ahead": each.ahead, "stale": each.stale}
        for each in listed.members
    }
    return describe.a_set(
        listed.record,
        repos,
        used=int(listed.used),
        running=listed.agents,
        incomplete=listed.incomplete,
        unnamed=listed.unnamed,
    )


def as_json(result: ListResult) -> Json:
    return {"sets": [_set_json(listed) for listed in result.sets]}
