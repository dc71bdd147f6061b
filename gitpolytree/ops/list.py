"""List the sets, each with its state and its next step."""

from typing import NamedTuple

from gitpolytree import parallel
from gitpolytree.access import looking, reading
from gitpolytree.errors import PolyError, combine
from gitpolytree.git import push_guard
from gitpolytree.history import set_overview
from gitpolytree.history.set_overview import SetOverview, SetState
from gitpolytree.sets import describe, lookup
from gitpolytree.sets.context import Context
from gitpolytree.sets.model import Health
from gitpolytree.sets.store import last_used
from gitpolytree.sets.stored import Json


class ListRequest(NamedTuple):
    team: str | None = None
    fetch: bool = False
    pull_requests: bool = False
    polling: bool = False  # it is asked again and again, so it must stay out of an agent's way


class ListedSet(NamedTuple):
    overview: SetOverview
    used: float

    @property
    def incomplete(self) -> bool:
        return any(row.state.health is Health.INCOMPLETE for row in self.overview.members)

    @property
    def unnamed(self) -> bool:
        return any(push_guard.is_placeholder(row.state.branch) for row in self.overview.members)


class ListResult(NamedTuple):
    sets: list[ListedSet]  # those that wait, then the most recently used
    failure: PolyError | None  # names what could not be read or asked


def run(ctx: Context, request: ListRequest) -> ListResult:
    problems: list[PolyError] = []
    if request.team:
        records = lookup.team(ctx, request.team)
    else:
        records, unreadable = lookup.every_set(ctx)
        problems += unreadable.values()

    settled = [record for record in records if not ctx.store.is_changing(record.key)]
    updated = parallel.for_each(lambda record: reading.up_to_date(ctx, record), settled, 1)
    problems += updated.failed.values()
    records = [updated.done.get(record.name, record) for record in records]

    found = looking.at_sets(
        ctx,
        records,
        fetch=request.fetch,
        pull_requests=request.pull_requests,
        polling=request.polling,
    )
    problems += found.problems
    sets = [ListedSet(overview, last_used(overview.record)) for overview in found.sets]
    sets.sort(key=lambda each: (each.overview.state is not SetState.WAITING, -each.used))
    return ListResult(sets, combine(problems) if problems else None)


def _set_json(listed: ListedSet) -> Json:
    overview = listed.overview
    repos = {row.member.name: set_overview.member_fields(overview, row) for row in overview.members}
    return describe.a_set(
        overview.record,
        repos,
        **set_overview.set_fields(overview),
        used=int(listed.used),
        running=[agent.name for agent in overview.agents],
        incomplete=listed.incomplete,
        unnamed=listed.unnamed,
        task=overview.record.prompt,
        subject=overview.latest_subject,
    )


def as_json(result: ListResult) -> Json:
    return {"sets": [_set_json(listed) for listed in result.sets]}
