"""Removing those of several sets that are safe to remove and meet a rule, and keeping the rest."""

from collections.abc import Callable, Sequence
from typing import NamedTuple

from gitpolytree import parallel
from gitpolytree.access import changing, reading
from gitpolytree.errors import EXPECTED, InterruptError, PolyError, combine, explain
from gitpolytree.removal import apply, plan
from gitpolytree.removal.apply import NotSafeError
from gitpolytree.removal.plan import Removal
from gitpolytree.sets import describe, lookup
from gitpolytree.sets.context import Context
from gitpolytree.sets.model import Record
from gitpolytree.sets.stored import Json


class Verdict(NamedTuple):
    record: Record
    goes: bool
    why: str
    removal: Removal | None = None  # the plan, if it goes
    failure: PolyError | None = None

    @classmethod
    def go(cls, removal: Removal, why: str) -> "Verdict":
        return cls(removal.record, goes=True, why=why, removal=removal)

    @classmethod
    def keep(cls, record: Record, why: str) -> "Verdict":
        return cls(record, goes=False, why=why)


Rule = Callable[[Removal], Verdict]  # it is only asked about sets that are safe to remove


def remove_by_rule(
    ctx: Context,
    records: Sequence[Record],
    rule: Rule,
    approve: Callable[[list[Verdict]], bool],
    *,
    keep_branch: bool,
    dry_run: bool,
) -> list[Verdict]:
    def judge(record: Record) -> Verdict:
        return _judge(ctx, record, rule, keep_branch=keep_branch)

    most_members = max((len(record.members) for record in records), default=1)
    verdicts = parallel.run_all(judge, records, max(1, ctx.jobs // most_members))
    going = [verdict for verdict in verdicts if verdict.goes]
    for verdict in going:
        if verdict.removal:
            plan.warn_of_shared_hooks(ctx, verdict.removal)
    if dry_run or not going:
        return verdicts

    if not approve(going):
        raise InterruptError("cancelled; nothing was removed")
    return [_carry_out(ctx, verdict, judge) if verdict.goes else verdict for verdict in verdicts]


def _judge(ctx: Context, record: Record, rule: Rule, *, keep_branch: bool) -> Verdict:
    try:
        lookup.require_complete(ctx, record)
        record = reading.up_to_date(ctx, record)
        removal = plan.plan(ctx, record, record.members, keep_branch=keep_branch)
        if removal.risks:
            return Verdict.keep(record, "; ".join(removal.risks))
        return rule(removal)
    except InterruptError:
        raise
    except EXPECTED as error:
        return Verdict.keep(record, explain(error).message)


def _carry_out(ctx: Context, verdict: Verdict, judge: Callable[[Record], Verdict]) -> Verdict:
    """The set is judged again under its lock, as it may have changed since."""
    record = verdict.record
    try:
        with changing.changing(ctx, record.key):
            if now := lookup.reload(ctx, record):
                verdict = judge(now)
                if verdict.removal:
                    apply.apply(ctx, [verdict.removal])
    except InterruptError:
        raise
    except NotSafeError as refusal:
        return Verdict.keep(record, "; ".join(refusal.risks))
    except EXPECTED as error:
        failure = explain(error).about(record.name)
        return Verdict(record, goes=False, why="it could not be removed", failure=failure)
    return verdict


def failure_of(verdicts: Sequence[Verdict]) -> PolyError | None:
    failures = [verdict.failure for verdict in verdicts if verdict.failure]
    return combine(failures) if failures else None


def as_json(verdicts: Sequence[Verdict]) -> Json:
    sets = [describe.a_set(each.record, removed=each.goes, reason=each.why) for each in verdicts]
    return {"sets": sets}
