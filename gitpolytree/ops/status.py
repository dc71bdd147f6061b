"""Show each member's state, and what to do next."""

from collections.abc import Mapping
from typing import NamedTuple

from gitpolytree import parallel
from gitpolytree.access import reading
from gitpolytree.errors import PolyError
from gitpolytree.forges import pull_requests
from gitpolytree.forges.base import Pull
from gitpolytree.history import next_step, overview
from gitpolytree.history.overview import MemberOverview
from gitpolytree.history.own_work import Progress
from gitpolytree.sets import describe, lookup
from gitpolytree.sets.context import Context
from gitpolytree.sets.model import Record
from gitpolytree.sets.stored import Json


class StatusRequest(NamedTuple):
    set: str | None
    fetch: bool = False
    pull_requests: bool = False


class StatusResult(NamedTuple):
    record: Record
    members: list[MemberOverview]
    next_step: str
    pulls: Mapping[str, Pull | None]  # by member
    failure: PolyError | None = None  # of asking about pull requests


def run(ctx: Context, request: StatusRequest) -> StatusResult:
    record = reading.open_set(ctx, request.set)
    if request.fetch:
        hint = "leave out --fetch to see what was last fetched"
        record = reading.fetched(ctx, record, record.members, hint)

    others = [other for other in lookup.recorded(ctx).records if other.paths != record.paths]
    rows = parallel.run_all(
        lambda member: overview.of_member(record, member, others), record.members, ctx.jobs
    )
    result = StatusResult(record, rows, next_step.choose(ctx, record, rows), pulls={})
    if not request.pull_requests:
        return result
    pulls = pull_requests.look_up(ctx, record.writable, checks=True)
    return result._replace(pulls=pulls.done, failure=pulls.failure())


def _member_json(row: MemberOverview, pull: Pull | None) -> Json:
    remote = None
    if row.pushed:
        remote = {"ahead": row.pushed.ahead, "behind": row.pushed.behind}
    pr = None
    if pull:
        pr = {"number": pull.number, "url": pull.url, "state": pull.state, "checks": pull.checks}
    return describe.worktree(row.state) | {
        "drifted": row.state.drifted,
        "ahead": row.work.ahead,
        "behind": row.work.behind,
        "merged": row.work.progress is Progress.MERGED,
        "base_gone": row.work.base_is_gone,
        "remote": remote,
        "conflicts": sorted({*row.conflicts, *row.state.changes.conflicted}),
        "overlaps": [{"set": each.set_name, "paths": each.paths} for each in row.overlaps],
        "nested_repos": list(row.nested_repos),
        "stale": row.stale,
        "pr": pr,
    }


def as_json(result: StatusResult) -> Json:
    repos = {
        row.member.name: _member_json(row, result.pulls.get(row.member.name))
        for row in result.members
    }
    return describe.one_set(result.record, repos, next=result.next_step)
