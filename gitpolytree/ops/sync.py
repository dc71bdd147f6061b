"""Bring every member up to its fresh base, as one operation that is proved and can be undone."""

from collections.abc import Sequence
from enum import StrEnum
from typing import NamedTuple

from gitpolytree import parallel
from gitpolytree.access import reading
from gitpolytree.access.changing import changing_set
from gitpolytree.errors import UsageError, on_failure
from gitpolytree.history import planning, resuming, syncing
from gitpolytree.history.stopped_sync import Move
from gitpolytree.history.syncing import SyncResult
from gitpolytree.sets import lookup
from gitpolytree.sets.context import Context
from gitpolytree.sets.model import Member, Record
from gitpolytree.sets.repo_view import Base, RepoView, fetch_all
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


def run(ctx: Context, request: SyncRequest) -> SyncResult:
    starts_something = request.dry_run or request.merge or request.onto or request.repos
    if request.step is not SyncStep.START and starts_something:
        raise UsageError(
            f"--{request.step} takes none of --dry-run, --merge, --onto and -r",
            "those are for starting a sync; `git poly status` shows one that is in progress",
        )

    with changing_set(ctx, request.set, dry_run=request.dry_run) as record:
        if request.step is SyncStep.CONTINUE:
            return resuming.resume(ctx, record)
        if request.step is SyncStep.ABORT:
            return resuming.abort(ctx, record)
        return _start(ctx, record, request)


def _start(ctx: Context, record: Record, request: SyncRequest) -> SyncResult:
    def plan(member: Member) -> Move:
        # Read after the fetch, during which an agent may well have committed.
        state = planning.ready_state(record, member)
        new_base = new_bases.get(member.name)
        return planning.plan_sync(record, state, merge=request.merge, new_base=new_base)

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
    return syncing.start(ctx, record, moves, "sync")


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


def as_json(result: SyncResult) -> Json:
    return syncing.as_json(result)
