"""Land a set, libraries first, after checking every member that is to land."""

from collections.abc import Callable, Sequence
from typing import NamedTuple

from gitpolytree import parallel, text
from gitpolytree.access.changing import changing_set
from gitpolytree.errors import (
    EXPECTED,
    InterruptError,
    PolyError,
    RefusedError,
    UsageError,
    explain,
    on_failure,
)
from gitpolytree.forges.base import Method
from gitpolytree.git import refs
from gitpolytree.history import resuming
from gitpolytree.landing import direct, on_forge, planning, targets
from gitpolytree.landing.steps import LandingAction, Step
from gitpolytree.sets import describe
from gitpolytree.sets.checkpoints import saving
from gitpolytree.sets.context import Context
from gitpolytree.sets.model import Record
from gitpolytree.sets.stored import Json


class MergeRequest(NamedTuple):
    set: str | None
    squash: bool = False
    rebase: bool = False
    direct: bool = False
    dry_run: bool = False

    @property
    def method(self) -> Method | None:
        if self.squash:
            return Method.SQUASH
        return Method.REBASE if self.rebase else None

    @property
    def flags(self) -> list[str]:
        """The way of landing, as it is typed."""
        words = ["--direct"] if self.direct else []
        if self.method:
            words.append(f"--{self.method}")
        return words


class MergeResult(NamedTuple):
    record: Record
    steps: list[Step]  # in the order in which they land
    failure: PolyError | None = None


def run(
    ctx: Context, request: MergeRequest, approve: Callable[[Sequence[Step]], bool]
) -> MergeResult:
    """`approve` is shown the plan, if anything is to land."""
    if request.squash and request.rebase:
        raise UsageError("--squash and --rebase are two ways to merge", "choose one")
    if request.direct and request.rebase:
        hint = "leave out --rebase; `git poly sync` rebases the set beforehand"
        raise UsageError("--direct only fast-forwards, and never rebases", hint)

    with changing_set(ctx, request.set, dry_run=request.dry_run) as record:
        with on_failure("Nothing was merged."):
            record = resuming.make_way_for_new(ctx, record, dry_run=request.dry_run)
            record, below = targets.fetch(ctx, record)
            if not request.dry_run and not record.discovered:
                ctx.store.save(record)  # with the bases that the fetch has shown to be merged
            steps = planning.plan(ctx, record, below, request.flags)
            steps = _checked(ctx, record, steps, request)
        if request.dry_run or not any(step.is_due for step in steps):
            return MergeResult(record, steps, _old_pins(record, steps, request))

        if not approve(steps):
            raise InterruptError("cancelled; nothing was merged")
        with on_failure("Nothing was merged."):
            saving.take(ctx, record, "merge")
        return _land_in_order(ctx, record, steps, request)


def _checked(ctx: Context, record: Record, steps: list[Step], request: MergeRequest) -> list[Step]:
    due = [step for step in steps if step.is_due]
    if request.direct:
        if due:
            direct.check_waiting(
                record, [step for step in steps if step.action is LandingAction.WAIT]
            )
        checked = direct.check(ctx, record, due, squash=request.squash)
    else:
        checked = on_forge.check(ctx, record, due, request.method)
    parallel.in_turn(
        lambda step: planning.require_clean_history(record, step, request.flags), checked
    )
    by_name = {step.name: step for step in checked}
    return [by_name.get(step.name, step) for step in steps]


def _land_in_order(
    ctx: Context, record: Record, steps: list[Step], request: MergeRequest
) -> MergeResult:
    land = direct.land if request.direct else on_forge.land
    for place, step in enumerate(steps):
        if not step.is_due:
            continue
        try:
            land(ctx, record, step)
            steps[place] = step._replace(landed=True)
            if step.member != record.member(step.name):  # it has left its parent's branch
                record = record.with_members(step.member)
                ctx.store.save(record)
        except (*EXPECTED, KeyboardInterrupt) as error:
            failure = explain(error).about(step.name)
            rerun = f"to land the rest afterwards: {_command(record, request)}"
            failure.hint = f"{failure.hint}\n{rerun}".strip()
            return MergeResult(record, steps, failure.with_outcome(_outcome(steps)))
    return MergeResult(record, steps, _old_pins(record, steps, request))


def _old_pins(record: Record, steps: Sequence[Step], request: MergeRequest) -> PolyError | None:
    sentences = [sentence for step in steps for sentence in step.pins]
    if not sentences:
        return None
    first = next(step for step in steps if step.pins)
    stops = "would stop" if request.dry_run else "stopped"
    message = f"the merge {stops} before {first.name}:{text.indented(sentences)}"
    is_only_local = request.direct and not first.work.pushed_tip
    then = "commit that" if is_only_local else "commit and push that"
    hint = f"once the library has landed, bump it, {then}, and run: {_command(record, request)}"
    failure = RefusedError(message, hint)
    return failure if request.dry_run else failure.with_outcome(_outcome(steps))


def _outcome(steps: Sequence[Step]) -> str:
    with_work = [step for step in steps if step.action is not LandingAction.UNTOUCHED]
    done = [step.name for step in with_work if step.landed or step.action is LandingAction.MERGED]
    left = [step.name for step in with_work if step.name not in done]
    return f"Merged: {text.listing(done, 20) or 'none'}. Left: {text.listing(left, 20) or 'none'}."


def _command(record: Record, request: MergeRequest) -> str:
    return text.command("merge", record.name, *request.flags)


def as_json(result: MergeResult) -> Json:
    repos = {
        step.name: {
            "action": step.action,
            "landed": step.landed,
            "into": refs.short(step.target) or None,
            "pr": step.pull.url if step.pull else None,
            "pins": list(step.pins),
        }
        for step in result.steps
    }
    return describe.one_set(result.record, repos, order=[step.name for step in result.steps])
