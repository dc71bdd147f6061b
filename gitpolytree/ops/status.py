"""Show each member's state, and what to do next."""

from collections.abc import Sequence
from typing import NamedTuple

from gitpolytree import parallel
from gitpolytree.access import looking, reading
from gitpolytree.errors import PolyError, combine
from gitpolytree.history import overlaps, publishing, set_overview
from gitpolytree.history.overlaps import Overlap
from gitpolytree.history.overview import MemberOverview
from gitpolytree.history.own_work_types import Progress
from gitpolytree.history.set_overview import SetOverview, SetState
from gitpolytree.launch import collect
from gitpolytree.provision.wiring import pins
from gitpolytree.sets import describe, lookup, servers, wires
from gitpolytree.sets.context import Context
from gitpolytree.sets.model import Health, Member, Record
from gitpolytree.sets.servers import Server
from gitpolytree.sets.stored import Json


class StatusRequest(NamedTuple):
    set: str | None
    team: str | None = None
    fetch: bool = False
    pull_requests: bool = False


class MemberStatus(NamedTuple):
    """A member's overview, with what takes too long to find for every set in `list`."""

    overview: MemberOverview
    overlaps: Sequence[Overlap] = ()
    outdated_builds: Sequence[str] = ()
    old_pins: Sequence[str] = ()  # of libraries that have landed
    side_branches: Sequence[str] = ()  # they hold commits from the sandbox
    secrets: Sequence[str] = ()  # staged, or committed and not pushed
    server: Server | None = None


class SetStatus(NamedTuple):
    overview: SetOverview
    members: list[MemberStatus]


class StatusResult(NamedTuple):
    sets: list[SetStatus]  # one, unless a team was asked for
    failure: PolyError | None = None  # of asking about pull requests


def run(ctx: Context, request: StatusRequest) -> StatusResult:
    names = lookup.set_or_team(ctx, request.set, request.team)
    records = [reading.open_set(ctx, name) for name in names]
    found = looking.at_sets(
        ctx, records, fetch=request.fetch, pull_requests=request.pull_requests, polling=False
    )
    every_set = lookup.recorded(ctx).records
    sets = [_with_details(ctx, overview, every_set) for overview in found.sets]
    return StatusResult(sets, combine(found.problems) if found.problems else None)


def _with_details(ctx: Context, overview: SetOverview, every_set: Sequence[Record]) -> SetStatus:
    record = overview.record
    others = overlaps.unrelated_sets(record, every_set)
    old_pins = _old_pins(overview)

    def details(row: MemberOverview) -> MemberStatus:
        if row.state.health is not Health.OK:
            return MemberStatus(row)
        return MemberStatus(
            row,
            overlaps=overlaps.find(row, others),
            outdated_builds=wires.outdated_builds(record, row.member),
            old_pins=old_pins.get(row.member.name, ()),
            side_branches=collect.side_branches(record, row.member) if record.was_sandboxed else (),
            secrets=_secrets(ctx, record, row),
            server=servers.expected(record, row.member, has_command=_has_dev(ctx, row.member)),
        )

    members = parallel.run_all(details, overview.members, ctx.jobs)
    is_ready_to_publish = overview.state in (SetState.DIRTY, SetState.UNPUSHED)
    if is_ready_to_publish and any(each.secrets for each in members):
        # `commit` and `push` would refuse. The doctor has the commands that take the files out.
        overview = overview._replace(next_step="git poly doctor")
    return SetStatus(overview, members)


def _old_pins(overview: SetOverview) -> dict[str, list[str]]:
    """What `merge` stops at, by member. A pin can only be bumped once its library has landed."""
    landed = {
        each.member.name for each in overview.members if each.work.progress is Progress.MERGED
    }
    still_open = [row.member for row in overview.members if row.is_open]
    if not landed or not still_open:
        return {}
    return {
        name: [pin.sentence for pin in found if pin.library in landed]
        for name, found in pins.old_pins_of_each(overview.record, still_open).items()
    }


def _has_dev(ctx: Context, member: Member) -> bool:
    try:
        return bool(servers.command_in(ctx.config_of(member)))
    except PolyError:  # a mistake in one clone's config must not hide the state of the set
        return False


def _secrets(ctx: Context, record: Record, row: MemberOverview) -> list[str]:
    try:
        return publishing.secrets_on_the_way(ctx, record, row)
    except PolyError:  # as above
        return []


def _member_json(overview: SetOverview, status: MemberStatus) -> Json:
    row = status.overview
    remote = None
    if row.pushed:
        remote = {"ahead": row.pushed.ahead, "behind": row.pushed.behind}
    return set_overview.member_fields(overview, row) | {
        "drifted": row.state.drifted,
        "behind": row.work.behind,
        "merged": row.work.progress is Progress.MERGED,
        "base_gone": row.work.base_is_gone,
        "remote": remote,
        "conflicts": sorted({*row.conflicts, *row.state.changes.conflicted}),
        "overlaps": [{"set": each.set_name, "paths": each.paths} for each in status.overlaps],
        "nested_repos": list(row.nested_repos),
        "wire_problems": [*row.wires.problems, *status.outdated_builds, *status.old_pins],
        "side_branches": list(status.side_branches),
        "url": status.server.url if status.server else None,
        "serving": bool(status.server and status.server.serving),
    }


def as_json(result: StatusResult) -> Json:
    sets = []
    for overview, members in result.sets:
        repos = {each.overview.member.name: _member_json(overview, each) for each in members}
        sets.append(describe.a_set(overview.record, repos, **set_overview.set_fields(overview)))
    return {"sets": sets}
