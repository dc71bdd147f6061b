"""Bring every member up to its fresh base, as one operation that is proved and can be undone."""

from collections.abc import Sequence
from enum import StrEnum
from typing import NamedTuple

from gitpolytree import parallel
from gitpolytree.access import reading
from gitpolytree.access.changing import changing_set, require_no_sandboxed_agent
from gitpolytree.errors import InterruptError, PolyError, UsageError, combine, on_failure
from gitpolytree.history import aborting, parents, planning, resuming, syncing
from gitpolytree.history.stopped_sync import Move
from gitpolytree.history.syncing import SyncResult
from gitpolytree.sets import describe, lookup, member_state, running_agents
from gitpolytree.sets.context import Context
from gitpolytree.sets.model import Health, Member, Record
from gitpolytree.sets.repo_view import Base, RepoView, fetch_all
from gitpolytree.sets.running_agents import AgentState
from gitpolytree.sets.stored import Json


class SyncStep(StrEnum):
    START = "start"
    CONTINUE = "continue"
    ABORT = "abort"


class SyncRequest(NamedTuple):
    set: str | None
    step: SyncStep = SyncStep.START
    repos: Sequence[str] = ()
    merge: bool = False
    onto: str | None = None
    fetch: bool = True
    dry_run: bool = False


class LeftAlone(NamedTuple):
    record: Record
    reason: str


class SyncedSets(NamedTuple):
    synced: list[SyncResult]
    left_alone: list[LeftAlone]
    failure: PolyError | None


def run(ctx: Context, request: SyncRequest) -> SyncResult:
    starts_something = request.dry_run or request.merge or request.onto or request.repos
    if request.step is not SyncStep.START and starts_something:
        raise UsageError(
            f"--{request.step} takes none of --dry-run, --merge, --onto and -r",
            "those are for starting a sync; `git poly status` shows one that is in progress",
        )

    with changing_set(ctx, request.set, dry_run=request.dry_run) as record:
        require_no_sandboxed_agent(record)
        if request.step is SyncStep.CONTINUE:
            return resuming.resume(ctx, record)
        if request.step is SyncStep.ABORT:
            return aborting.abort(ctx, record)
        return _start(ctx, record, request)


def _start(ctx: Context, record: Record, request: SyncRequest) -> SyncResult:
    def plan(member: Member) -> Move:
        # Read after the fetch, during which an agent may well have committed.
        state = planning.ready_state(record, member)
        new_base = new_bases.get(member.name)
        move = planning.plan_pull_and_sync(record, state, merge=request.merge, new_base=new_base)
        if move.changes_something and not new_base:
            parents.refuse_outdated(ctx, record, member)
        return move

    named = lookup.members_named(record, request.repos)
    with on_failure("Nothing was changed."):
        record = resuming.make_way_for_new(ctx, record, dry_run=request.dry_run)
        if request.fetch:
            record = reading.fetched(ctx, record, named)
        new_bases = _new_bases(ctx, record, request)
        moves = parallel.run_all(plan, lookup.members_named(record, request.repos), ctx.jobs)

    if request.dry_run:
        return SyncResult(record, moves, {})
    # A base on another remote is fetched from that one from now on.
    for member in record.members:
        if member.name in new_bases:
            remote = RepoView(ctx, member.repo, request.onto).base_remote
            record = record.with_members(member._replace(remote=remote or member.remote))
    return resuming.sync_after_pulls(ctx, syncing.start(ctx, record, moves, "sync"))


def _new_bases(ctx: Context, record: Record, request: SyncRequest) -> dict[str, Base]:
    """What --onto means in each member. A reference changes its base only if -r names it."""
    if not request.onto:
        return {}
    members = lookup.members_named(record, request.repos) if request.repos else record.writable
    views = parallel.run_all(lambda m: RepoView(ctx, m.repo, request.onto), members, ctx.jobs)
    if request.fetch:
        fetch_all(ctx, views)
    bases = parallel.for_each(RepoView.base, views, ctx.jobs).require_all()

    for member in members:
        if bases[member.name].ref in (f"refs/heads/{member.branch}", member.tracking_ref):
            message = f"{member.name}: '{request.onto}' is the set's own branch"
            raise UsageError(message, "to bring in its commits from the remote: git poly pull")
    return bases


def run_on_many(ctx: Context, request: SyncRequest, team: str | None) -> SyncedSets:
    """Sync every set, or a team's, that is clean and has no agent at work."""
    if request.set or request.repos or request.onto or request.step is not SyncStep.START:
        raise UsageError(
            "--all and --team take no SET, -r, --onto, --continue or --abort",
            "name one set instead",
        )
    records = lookup.team(ctx, team) if team else lookup.every_set(ctx).records
    records.sort(key=lambda record: record.created)  # a stack's parent before its child

    reasons = parallel.run_all(lambda record: _reason_to_leave(ctx, record), records, ctx.jobs)
    left_alone = [LeftAlone(*pair) for pair in zip(records, reasons, strict=True) if pair[1]]
    due = [record for record, reason in zip(records, reasons, strict=True) if not reason]
    if request.fetch:
        with on_failure("Nothing was changed."):
            reading.all_fetched(ctx, due)

    synced, failures = [], []
    for record in due:
        try:
            synced.append(run(ctx, request._replace(set=record.name, fetch=False)))
            failure = synced[-1].failure
        except PolyError as error:
            left_alone.append(LeftAlone(record, "it was refused"))
            failure = error
        if failure:
            failures.append(failure.about(record.name))
        if isinstance(failure, InterruptError):
            break
    return SyncedSets(synced, left_alone, combine(failures[::-1]) if failures else None)


def _reason_to_leave(ctx: Context, record: Record) -> str:
    """Empty if the set is to be synced."""
    if ctx.store.is_changing(record.key):
        return "it is incomplete"
    for agent in running_agents.states(record):
        if agent.state is not AgentState.DONE or record.was_sandboxed:
            return f"{agent.name} is {agent.state} there"

    for member in member_state.follow_renames(record).members:
        state = member_state.read(record, member)
        if state.health is not Health.OK:
            return f"{member.name} is {state.health}"
        if state.is_unfinished:
            return f"{member.name} has an unfinished operation"
        if state.changes.dirty:
            return f"{member.name} has uncommitted changes"
        if state.drifted:
            return f"{member.name} is not on the set's branch"
    return ""


def as_json(result: SyncResult) -> Json:
    return syncing.as_json(result)


def many_as_json(result: SyncedSets) -> Json:
    sets = [as_json(each)["sets"][0] | {"skipped": None} for each in result.synced]
    sets += [describe.a_set(each.record, skipped=each.reason) for each in result.left_alone]
    return {"sets": sets}
