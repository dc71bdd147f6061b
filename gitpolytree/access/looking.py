"""Looking at every member of several sets at once, for `list` and `status`."""

from collections.abc import Sequence
from typing import NamedTuple

from gitpolytree import parallel
from gitpolytree.access import reading
from gitpolytree.errors import PolyError
from gitpolytree.forges import pull_requests as forge_pulls
from gitpolytree.git.handle import GitError
from gitpolytree.history import overview, set_overview
from gitpolytree.history.overview import MemberOverview
from gitpolytree.history.set_overview import Pulls, SetOverview
from gitpolytree.sets import running_agents
from gitpolytree.sets.context import Context
from gitpolytree.sets.member_state import MemberState
from gitpolytree.sets.model import Health, Member, Record

_SETS_TO_ASK_AT_ONCE = 3


class Overviews(NamedTuple):
    sets: list[SetOverview]
    problems: list[PolyError]  # of asking the forges


class _Job(NamedTuple):
    record: Record
    member: Member
    incomplete: bool
    refresh_index: bool


def at_sets(
    ctx: Context, records: Sequence[Record], *, fetch: bool, pull_requests: bool, polling: bool
) -> Overviews:
    if fetch:
        hint = "leave out --fetch to see what was last fetched"
        records = reading.all_fetched(ctx, records, hint)

    jobs = []
    for record in records:
        incomplete = ctx.store.is_changing(record.key)
        is_quiet = not polling and not running_agents.running(record)
        jobs += [
            _Job(record, member, incomplete=incomplete, refresh_index=is_quiet)
            for member in record.members
        ]
    # The members of all sets share one pool of workers, and come back in order.
    found = iter(parallel.run_all(_look, jobs, ctx.jobs))
    rows = {record.paths: [next(found) for _ in record.members] for record in records}

    problems: list[PolyError] = []

    def describe(record: Record) -> SetOverview:
        pulls = _ask_forges(ctx, rows[record.paths], problems) if pull_requests else None
        return set_overview.of_set(ctx, record, rows[record.paths], pulls)

    width = _SETS_TO_ASK_AT_ONCE if pull_requests else 1
    return Overviews(parallel.run_all(describe, records, width), problems)


def _look(job: _Job) -> MemberOverview:
    record, member = job.record, job.member
    if job.incomplete:
        return overview.without_commits(record, MemberState.unknown(member, Health.INCOMPLETE))
    try:
        return overview.of_member(record, member, refresh_index=job.refresh_index)
    except GitError:
        return overview.without_commits(record, MemberState.unknown(member, Health.BROKEN))


def _ask_forges(
    ctx: Context, rows: Sequence[MemberOverview], problems: list[PolyError]
) -> Pulls | None:
    members = [row.member for row in rows if row.member.branch and row.state.health is Health.OK]
    answers = forge_pulls.look_up(ctx, members, checks=True)
    problems += answers.failed.values()
    return answers.done if answers.done or not answers.failed else None
