"""Bring in the set's own branch from the remotes. It shares the engine and the proofs of `sync`."""

from collections.abc import Sequence
from typing import NamedTuple

from gitpolytree import parallel
from gitpolytree.access import reading
from gitpolytree.access.changing import changing_set
from gitpolytree.errors import on_failure
from gitpolytree.history import planning, resuming, syncing
from gitpolytree.history.stopped_sync import Move
from gitpolytree.history.syncing import SyncResult
from gitpolytree.sets import lookup
from gitpolytree.sets.context import Context
from gitpolytree.sets.model import Member


class PullBranchRequest(NamedTuple):
    set: str | None
    repos: Sequence[str] = ()
    fetch: bool = True
    dry_run: bool = False


def run(ctx: Context, request: PullBranchRequest) -> SyncResult:
    def plan(member: Member) -> Move:
        return planning.plan_pull(record, planning.ready_state(record, member))

    with changing_set(ctx, request.set, dry_run=request.dry_run) as record:
        named = lookup.writable_named(record, request.repos)
        with on_failure("Nothing was changed."):
            record = resuming.make_way_for_new(ctx, record, dry_run=request.dry_run)
            if request.fetch:
                record = reading.fetched(ctx, record, named)
            moves = parallel.run_all(plan, lookup.writable_named(record, request.repos), ctx.jobs)

        if request.dry_run:
            return SyncResult(record, moves, {})
        return syncing.start(ctx, record, moves, "pull")
