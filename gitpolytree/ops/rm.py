"""`rm`: move sets, or single members, to the trash. All of them go, or none."""

from collections.abc import Callable, Sequence
from typing import NamedTuple

from gitpolytree import text
from gitpolytree.access import changing, reading
from gitpolytree.errors import (
    InterruptError,
    PolyError,
    RefusedError,
    UsageError,
    on_failure,
    refuse_empty,
)
from gitpolytree.launch import rewiring
from gitpolytree.removal import apply, kept_branches, plan, sweeper, verdicts
from gitpolytree.removal.kept_branches import DroppedBranches
from gitpolytree.removal.plan import Removal
from gitpolytree.removal.verdicts import Verdict
from gitpolytree.sets import describe, lookup
from gitpolytree.sets.context import Context
from gitpolytree.sets.model import Record
from gitpolytree.sets.stored import Json
from gitpolytree.sets.trash.entry_types import TrashEntry

Approve = Callable[[list[Removal]], bool]


class RmRequest(NamedTuple):
    sets: Sequence[str] = ()
    repos: Sequence[str] = ()
    team: str | None = None
    force: bool = False
    keep_branch: bool = False
    delete_branch: bool = False
    dry_run: bool = False


class RmResult(NamedTuple):
    removals: list[Removal]
    verdicts: list[Verdict]  # in their place, for a team whose unsafe sets are kept
    failure: PolyError | None = None
    dropped: Sequence[DroppedBranches] = ()  # in their place, for sets that were in the trash


def run(
    ctx: Context,
    request: RmRequest,
    approve: Approve,
    pick: Callable[[], list[Record]] | None = None,
) -> RmResult:
    """`pick` chooses the sets if none is named. Without it, the current set is meant."""
    refuse_empty("SET", request.sets)
    refuse_empty("--repo", request.repos)
    refuse_empty("--team", request.team)
    if request.team and (request.sets or request.repos):
        raise UsageError("--team takes whole sets, and no names", "give one or the other")
    if request.delete_branch and (request.keep_branch or (request.team and not request.force)):
        message = "--delete-branch takes neither --keep-branch nor, without --force, --team"
        raise UsageError(message, "name the sets whose branches are to go")

    if request.delete_branch and (removed := _named_in_trash(ctx, request)):
        return RmResult([], [], dropped=kept_branches.drop(ctx, removed, dry_run=request.dry_run))
    if request.team and not request.force:
        result = _remove_clean_teammates(ctx, request, request.team, approve)
    else:
        result = RmResult(_remove(ctx, request, _chosen(ctx, request, pick), approve), [])
    if not request.dry_run:
        sweeper.start(ctx)
    return result


def _named_in_trash(ctx: Context, request: RmRequest) -> list[TrashEntry]:
    """The named sets, if they have been removed already."""
    by_word = {word: kept_branches.in_trash(ctx, word) for word in request.sets}
    removed = [entry for entry in by_word.values() if entry]
    if not removed:
        return []
    problem = f"'{removed[0].record.name}' is in the trash already"
    if len(removed) < len(by_word):
        raise UsageError(problem, "name the sets in the trash in a command of their own")
    if request.repos or request.force:
        flag = "--repo" if request.repos else "--force"
        raise UsageError(f"{problem}, so {flag} has no effect", "leave it out")
    return removed


def _chosen(
    ctx: Context, request: RmRequest, pick: Callable[[], list[Record]] | None
) -> list[Record]:
    if request.team:
        return lookup.team(ctx, request.team)
    if not request.sets:
        return pick() if pick else [lookup.find(ctx, None)]
    records = [lookup.find(ctx, word, exact=True) for word in request.sets]
    return list({record.paths: record for record in records}.values())


def _remove(
    ctx: Context, request: RmRequest, records: list[Record], approve: Approve
) -> list[Removal]:
    keys = [record.key for record in records]
    with changing.changing(ctx, *keys, dry_run=request.dry_run):
        removals, gone = [], []
        for found in records:
            record = found if request.dry_run else lookup.reload(ctx, found)
            if record:
                removals.append(_plan(ctx, request, record))
            else:  # it was half made, and has just been cleared
                gone.append(Removal.nothing(found))

        risky = [removal for removal in removals if removal.risks]
        if risky and not request.force:
            raise apply.NotSafeError(risky).with_outcome("Nothing was removed.")
        going = {member.path for removal in removals for member in removal.members}
        for removal in removals:
            plan.warn_of_shared_hooks(ctx, removal)
            kept_branches.warn_of_sets_on_top(ctx, removal.losing_unmerged_branches, going)
        if request.dry_run or not removals:
            return removals + gone

        if not approve(removals):
            raise InterruptError("cancelled; nothing was removed")
        done = apply.apply(ctx, removals, force=request.force)
        for removal in done:
            if not removal.whole and (rest := ctx.store.load(removal.record.key)):
                rewiring.follow(ctx, rest)
        return done + gone


def _plan(ctx: Context, request: RmRequest, record: Record) -> Removal:
    try:
        record = reading.up_to_date(ctx, record)
    except InterruptError:
        raise
    except PolyError as error:
        if not request.force:
            hint = "--force moves the set to the trash as it is"
            raise RefusedError(error.message, hint) from None
    members = lookup.members_named(record, request.repos)
    with on_failure("Nothing was removed."):
        return plan.plan(
            ctx,
            record,
            members,
            keep_branch=request.keep_branch,
            delete_branch=request.delete_branch,
        )


def _remove_clean_teammates(
    ctx: Context, request: RmRequest, team: str, approve: Approve
) -> RmResult:
    judged = verdicts.remove_by_rule(
        ctx,
        lookup.team(ctx, team),
        rule=lambda removal: Verdict.go(removal, "clean"),
        approve=lambda going: approve([each.removal for each in going if each.removal]),
        keep_branch=request.keep_branch,
        dry_run=request.dry_run,
    )
    failure = verdicts.failure_of(judged)
    kept = [verdict.record.name for verdict in judged if not verdict.goes]
    if kept and not failure:
        message = f"kept {text.listing(kept)} of the team '{team}'"
        failure = RefusedError(message, "finish that work, or add --force")
    return RmResult([], judged, failure)


def as_json(result: RmResult) -> Json:
    if result.dropped:
        return {"sets": [_dropped_as_json(each) for each in result.dropped]}
    if result.verdicts:
        return verdicts.as_json(result.verdicts)
    sets = []
    for removal in result.removals:
        repos = {}
        for found in removal.checked:
            deleted = found.name in removal.branch_deleted
            repos[found.name] = {"state": found.progress, "branch_deleted": deleted}
        sets.append(describe.a_set(removal.record, repos))
    return {"sets": sets}


def _dropped_as_json(dropped: DroppedBranches) -> Json:
    record, names = dropped
    repos = {member.name: {"branch_deleted": member.name in names} for member in record.members}
    return describe.a_set(record, repos)
