"""Remove the sets that are finished, and empty the trash."""

import re
import time
from collections.abc import Callable, Sequence
from typing import NamedTuple

from gitpolytree import files, parallel, text
from gitpolytree.errors import InterruptError, PolyError, UsageError
from gitpolytree.git import refs
from gitpolytree.model import Record
from gitpolytree.ops import fetching, lookup, remove
from gitpolytree.ops.context import Context
from gitpolytree.ops.remove import Removal
from gitpolytree.ops.restore import in_trash
from gitpolytree.sets import progress
from gitpolytree.sets.assess import Assessment
from gitpolytree.sets.store import last_used
from gitpolytree.sets.trash import entry as entries
from gitpolytree.sets.trash import expiry
from gitpolytree.sets.trash.entry import Entry

_UNITS = {"second": 1, "minute": 60, "hour": 3600, "day": 86400, "week": 604800}
_UNITS |= {"month": 30 * 86400, "year": 365 * 86400}


class Verdict(NamedTuple):
    record: Record
    goes: bool
    why: str
    failure: PolyError | None = None


Rule = Callable[[Removal], tuple[bool, str]]


def parse_age(age: str) -> float:
    """From `14d`, `2 weeks` or git's `3.months.ago`. A bare number is days."""
    match = re.fullmatch(r"(\d+(?:\.\d+)?)[ .]*([a-z]*?)s?(?:[ .]ago)?", age.strip().lower())
    unit = match and (match[2] or ("second" if age.strip().lower().endswith("s") else "day"))
    seconds = next(
        (length for name, length in _UNITS.items() if unit and name.startswith(unit)), None
    )
    if not match or not seconds:
        raise UsageError(f"'{age}' is not an age", "write it like 12h, 14d or 2w")
    return float(match[1]) * seconds


def finished(pushed: bool, older_than: float | None) -> Rule:
    def rule(removal: Removal) -> tuple[bool, str]:
        states = {found.name: _state(found, pushed) for found in removal.checked}
        if unfinished := [name for name, state in states.items() if state == "open"]:
            return (
                False,
                f"not {'merged or pushed' if pushed else 'merged'} in {text.listing(unfinished)}",
            )
        for done in ("pushed", "merged"):
            if names := [name for name, state in states.items() if state == done]:
                return True, f"{done} in {text.listing(names)}"
        idle = time.time() - last_used(removal.record)
        if older_than is not None and idle >= older_than:
            return True, f"untouched, and idle for {text.age(idle).replace('now', 'a moment')}"
        return False, "untouched: it has no commits"

    return rule


def _state(found: Assessment, pushed: bool) -> str:
    member, changes = found.member, found.glance.changes
    lines = [(member.branch, found.tip, found.progress.state)]
    if changes.head and changes.head != found.tip and not member.reference:
        drifted = progress.measure(member, changes.branch, changes.head)
        lines.append((changes.branch, changes.head, drifted.state))
    states = set()
    for branch, tip, state in lines:
        ref = fetching.tracking_ref(member, branch) if pushed and state == "open" else None
        remote_tip = ref and refs.commit_of(member.source, ref)
        on_remote = tip and remote_tip and refs.is_ancestor(member.source, tip, remote_tip)
        states.add("pushed" if on_remote else state)
    return next(state for state in ("open", "pushed", "merged", "untouched") if state in states)


def _judge(
    ctx: Context, record: Record, rule: Rule, keep_branch: bool
) -> tuple[Verdict, Removal | None]:
    try:
        lookup.require_complete(ctx, record)
        record = lookup.up_to_date(ctx, record)
        removal = remove.plan(ctx, record, record.members, keep_branch)
        goes, why = (False, "; ".join(removal.risks)) if removal.risks else rule(removal)
        return Verdict(record, goes, why), removal
    except InterruptError:
        raise
    except PolyError as error:
        return Verdict(record, False, error.message), None


def release(
    ctx: Context,
    records: Sequence[Record],
    rule: Rule,
    approve: Callable[[list[Verdict]], bool],
    keep_branch: bool = False,
    dry_run: bool = False,
) -> list[Verdict]:
    """Remove each set that is safe to remove and meets the rule; keep and explain the others."""
    width = max(1, ctx.jobs // max((len(record.members) for record in records), default=1))
    verdicts = parallel.run_all(lambda r: _judge(ctx, r, rule, keep_branch)[0], records, width)
    if dry_run or not any(verdict.goes for verdict in verdicts):
        return verdicts
    if not approve([verdict for verdict in verdicts if verdict.goes]):
        raise InterruptError("cancelled; nothing was removed")

    def carry_out(verdict: Verdict) -> Verdict:
        with ctx.changing(verdict.record.folder):
            record = lookup.reload(ctx, verdict.record)
            verdict, removal = _judge(ctx, record, rule, keep_branch) if record else (verdict, None)
            try:
                if verdict.goes and removal:
                    remove.apply(ctx, [removal])
            except InterruptError:
                raise
            except PolyError as error:
                return Verdict(
                    verdict.record,
                    False,
                    "it could not be removed",
                    error.about(verdict.record.name),
                )
        return verdict

    return [carry_out(verdict) if verdict.goes else verdict for verdict in verdicts]


def prune(
    ctx: Context,
    approve: Callable[[list[Verdict]], bool],
    pushed: bool = False,
    older_than: float | None = None,
    fetch: bool = True,
    keep_branch: bool = False,
    dry_run: bool = False,
) -> list[Verdict]:
    for folder in () if dry_run else ctx.store.interrupted():
        with ctx.changing(folder):
            pass
    records, unreadable = lookup.recorded(ctx)
    for problem in unreadable.values():
        ctx.events.warn(problem.message)
    records = [record for record in records if not record.discovered]
    if fetch:
        members = [member for record in records for member in record.writable]
        fetching.fetch(ctx, members, "judge by what was last fetched with --no-fetch", pushed)
    verdicts = release(ctx, records, finished(pushed, older_than), approve, keep_branch, dry_run)
    if not dry_run:
        remove.start_sweeper(ctx)
    return verdicts


def only_in_trash(ctx: Context, older_than: float) -> list[tuple[Entry, list[str]]]:
    def unique(entry: Entry) -> list[str]:
        with files.lock(entry.path), ctx.events.step(entry.record.name, "looking"):
            found = [
                f"{i.name}: {what}" for i in entry.items for what in expiry.survey(entry, i).unique
            ]
            return found + expiry.stray_files(entry)

    stowed = [entry for entry in in_trash(ctx) if time.time() - entry.removed >= older_than]
    return list(zip(stowed, parallel.run_all(unique, stowed, ctx.jobs), strict=True))


def empty_trash(ctx: Context, shown: Sequence[Entry]) -> None:
    """Only the entries that the user has seen: others may have arrived since."""
    for entry in shown:
        with ctx.changing(entry.record.folder):
            if entries.load(ctx.store, entry.name):
                with files.lock(entry.path):
                    entries.delete(entry.path)
