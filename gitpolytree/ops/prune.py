"""`prune`: move the finished sets to the trash, or empty the trash."""

import re
import time
from collections.abc import Callable
from functools import partial
from typing import NamedTuple

from gitpolytree import parallel
from gitpolytree.access import changing
from gitpolytree.errors import InterruptError, PolyError, UsageError, combine, explain
from gitpolytree.history import fetching
from gitpolytree.removal import finished, merged_commits, sweeper, verdicts
from gitpolytree.removal.verdicts import Verdict
from gitpolytree.sets import lookup
from gitpolytree.sets.context import Context
from gitpolytree.sets.stored import Json
from gitpolytree.sets.trash import entry as entries
from gitpolytree.sets.trash import survey
from gitpolytree.sets.trash.entry_types import Phase, TrashEntry

_DAY = 86400
_SECONDS_IN = {
    "second": 1,
    "minute": 60,
    "hour": 3600,
    "day": _DAY,
    "week": 7 * _DAY,
    "month": 30 * _DAY,
    "year": 365 * _DAY,
}


class PruneRequest(NamedTuple):
    pushed: bool = False
    older_than: str | None = None  # an age, such as 14d
    trash: bool = False
    fetch: bool = True
    keep_branch: bool = False
    dry_run: bool = False


class SurveyedEntry(NamedTuple):
    entry: TrashEntry
    unique: list[str]  # what exists only in the trash


class PruneResult(NamedTuple):
    verdicts: list[Verdict]
    surveyed: list[SurveyedEntry]  # in their place, with `trash`
    failure: PolyError | None = None


def parse_age(age: str) -> float:
    """The seconds in `14d`, `2 weeks` or git's `3.months.ago`. A bare number is days."""
    match = re.fullmatch(r"(\d+(?:\.\d+)?)[ .]*([a-z]*)(?:[ .]ago)?", age.strip().lower())
    if match:
        unit = match[2] or "day"
        for name, seconds in _SECONDS_IN.items():
            if name.startswith(unit.removesuffix("s") or unit):
                return float(match[1]) * seconds
    raise UsageError(f"'{age}' is not an age", "write it like 12h, 14d or 2w")


def run(
    ctx: Context,
    request: PruneRequest,
    approve: Callable[[list[Verdict]], bool],
    approve_deletion: Callable[[list[SurveyedEntry]], bool] = lambda _: False,
) -> PruneResult:
    """`approve` is asked about sets, and `approve_deletion` about entries of the trash."""
    age = None if request.older_than is None else parse_age(request.older_than)
    if request.trash:
        _refuse_flags_for_sets(request)
    if not request.dry_run:
        changing.recover_all(ctx)
    if request.trash:
        return _empty_trash(ctx, request, age or 0, approve_deletion)

    records, unreadable = lookup.recorded(ctx)
    for problem in unreadable.values():
        ctx.warn_once(problem.message)
    records = [record for record in records if not record.discovered]
    if request.fetch:
        records = fetching.fetch(ctx, records, "judge by what was last fetched with --no-fetch")

    rule = partial(finished.judge, pushed=request.pushed, older_than=age)
    judged = verdicts.remove_by_rule(
        ctx, records, rule, approve, keep_branch=request.keep_branch, dry_run=request.dry_run
    )
    if not request.dry_run:
        sweeper.start(ctx)
    return PruneResult(judged, [], verdicts.failure_of(judged))


def _refuse_flags_for_sets(request: PruneRequest) -> None:
    is_given = {
        "--pushed": request.pushed,
        "--keep-branch": request.keep_branch,
        "--no-fetch": not request.fetch,
    }
    for flag in is_given:
        if is_given[flag]:
            raise UsageError(f"{flag} has no effect with --trash", "leave one of them out")


def _empty_trash(
    ctx: Context,
    request: PruneRequest,
    older_than: float,
    approve: Callable[[list[SurveyedEntry]], bool],
) -> PruneResult:
    listing = entries.in_trash(ctx.store)
    for problem in listing.unreadable:
        ctx.warn_once(problem.message)
    old = [entry for entry in listing.entries if time.time() - entry.removed >= older_than]
    looked_at = parallel.run_all(lambda entry: _survey(ctx, entry), old, ctx.jobs)
    surveyed = [found for found in looked_at if found]
    if request.dry_run or not surveyed:
        return PruneResult([], surveyed)

    if not approve(surveyed):
        raise InterruptError("cancelled; nothing was deleted")
    # Only the entries that the user has seen are deleted. Others may have arrived since.
    failures = [failure for found in surveyed if (failure := _delete(ctx, found.entry))]
    return PruneResult([], surveyed, combine(failures) if failures else None)


def _survey(ctx: Context, listed: TrashEntry) -> SurveyedEntry | None:
    with (
        entries.locked(ctx.store, listed.name) as entry,
        ctx.events.step(listed.record.name, "looking"),
    ):
        if not entry:
            return None
        if entry.phase is Phase.DELETING:
            return SurveyedEntry(entry, ["what an earlier deletion had to leave"])
        unique = []
        for item in entry.items:
            found = survey.of_worktree(entry, item, merged_commits.find)
            unique += [f"{item.name}: {what}" for what in found.unique]
        return SurveyedEntry(entry, unique + survey.of_the_rest(entry).unique)


def _delete(ctx: Context, listed: TrashEntry) -> PolyError | None:
    try:
        with ctx.locked(listed.record.key), entries.locked(ctx.store, listed.name) as entry:
            if entry and entry.phase in (Phase.IN_TRASH, Phase.DELETING):
                entries.delete(entry.paths)
    except OSError as error:
        message = f"not all of it could be deleted, so it stays listed: {explain(error).message}"
        hint = f"delete that by hand, in {listed.paths.top}, then try again"
        return PolyError(message, hint).about(listed.record.name)
    return None


def as_json(result: PruneResult) -> Json:
    if not result.surveyed:
        return verdicts.as_json(result.verdicts)
    sets = [entries.as_json(found.entry) | {"unique": found.unique} for found in result.surveyed]
    return {"sets": sets}
