"""The checks that every way of landing needs, and the order. Nothing changes here."""

from collections.abc import Sequence

from gitpolytree import parallel, text
from gitpolytree.errors import RefusedError
from gitpolytree.git import commits, refs
from gitpolytree.history import choices, coming_back, own_work, planning, pushed_branch
from gitpolytree.history.own_work_types import OwnWork, Progress
from gitpolytree.history.pushed_branch import Relation
from gitpolytree.landing import targets
from gitpolytree.landing.steps import LandingAction, Step
from gitpolytree.landing.targets import Parent
from gitpolytree.provision.wiring import pins
from gitpolytree.sets import member_state
from gitpolytree.sets.context import Context
from gitpolytree.sets.model import Member, Record

_ACTIONS = {
    Progress.OPEN: LandingAction.MERGE,  # until the way of landing has chosen
    Progress.MERGED: LandingAction.MERGED,
    Progress.UNTOUCHED: LandingAction.UNTOUCHED,
}


def plan(ctx: Context, record: Record, below: Sequence[Record], flags: Sequence[str]) -> list[Step]:
    """A step for each writable member, libraries first.

    `below` is what the set is stacked on. `flags` are those of this merge, for hints to repeat.
    """
    members = pins.libraries_first(record)
    steps = parallel.run_all(lambda member: _step(record, member, below, flags), members, ctx.jobs)
    return _stop_at_old_pins(record, steps)


def _stop_at_old_pins(record: Record, steps: Sequence[Step]) -> list[Step]:
    """Make the first member that pins an old library wait, with all that come after it.

    Those need no further checks. Theirs may well fail until the library has landed.
    """
    old_pins = pins.old_pins_of_each(record, [step.member for step in steps if step.is_due])
    planned = []
    has_stopped = False
    for step in steps:
        if not step.is_due:
            planned.append(step)
            continue
        sentences = [pin.sentence for pin in old_pins[step.name]]
        has_stopped = has_stopped or bool(sentences)
        planned.append(
            step._replace(action=LandingAction.WAIT, pins=sentences) if has_stopped else step
        )
    return planned


def _step(record: Record, member: Member, below: Sequence[Record], flags: Sequence[str]) -> Step:
    tip = _committed_tip(record, member)
    target = targets.find(record, member, below)
    if target.unmerged_parents:
        raise _parent_is_not_merged(record, member, target.unmerged_parents[-1], flags)

    work = own_work.compare_with_base(record, member, tip)
    if member.base.startswith("refs/") and member.base != target.ref:
        # Its parent has landed, so it now stands on what the parent stood on.
        member = member._replace(base=target.ref, base_commit=work.start or member.base_commit)
        work = own_work.compare_with_base(record, member, tip)

    if work.progress is not Progress.MERGED:
        _require_pulled(record, member, work)
    if work.progress is Progress.OPEN:
        if work.base_is_gone:
            raise own_work.base_is_gone(record, member)
        own_work.require_start(record, member, work)
        if not target.ref:
            hint = f"name one: {own_work.onto_command(record, member)}"
            raise RefusedError("it has no branch to land in", hint)
    return Step(member, _ACTIONS[work.progress], work, target.ref)


def require_clean_history(record: Record, step: Step, flags: Sequence[str]) -> None:
    """For a step whose way of landing has been chosen."""
    if step.action not in (LandingAction.FAST_FORWARD, LandingAction.MERGE, LandingAction.REBASE):
        return
    if purged := coming_back.in_the_history(record, step.member, step.work):
        listed = commits.under_a_message(purged)
        same_way = [flag for flag in flags if flag != "--rebase"]
        squash = text.command("merge", record.name, *same_way, "--squash")
        raise RefusedError(
            f"its base has dropped these, and they would return to its history:{listed}",
            f"land the files without that history: {squash}",
        )


def _committed_tip(record: Record, member: Member) -> str:
    """What is not committed would be missing from the feature that lands."""
    state = member_state.read(record, member)
    state.require_no_operation()
    if state.changes.dirty:
        commit = text.command("commit", "--set", record.name, "-A", "-m", "MESSAGE")
        raise RefusedError(
            f"uncommitted changes: {state.changes.summary()}",
            f"commit them with `{commit}`, or move them away",
        )
    state.require_own_branch()
    if not state.changes.head:
        raise RefusedError("its branch has no commits", "commit there first")
    return state.changes.head


def _parent_is_not_merged(
    record: Record, member: Member, parent: Parent, flags: Sequence[str]
) -> RefusedError:
    message = f"it builds on '{parent.name}', which is not merged"
    if parent.exists:
        command = text.command("merge", parent.name, *flags)
        return RefusedError(message, f"land that first: {command}")
    hint = f"to land it without that set's commits: {own_work.onto_command(record, member)}"
    return RefusedError(message, hint)


def _require_pulled(record: Record, member: Member, work: OwnWork) -> None:
    """What others have added to the pushed branch, or taken off it, counts for the feature too."""
    if not work.pushed_tip or work.pushed_tip == work.tip:
        return
    pushed = pushed_branch.compare(record, member, work, work.pushed_tip)
    where = refs.short(member.tracking_ref or "")
    pull = text.command("pull", record.name, "-r", member.name)
    if pushed.withdrawn.commits:
        listed = commits.under_a_message(pushed.withdrawn.commits)
        hint = f"take them out here too: {pull}"
        if pushed.relation is Relation.REWRITTEN_ON_BOTH_SIDES:
            hint = choices.after_both_rewrote(record, member, pushed)
        elif pushed.relation is not Relation.REMOTE_IS_NEWER:  # a pull would leave them in
            start = pushed.withdrawn.commits[0].id[:12] + "^"
            hint = f"drop them, in: {text.git_command(member.path, 'rebase', '-i', start)}"
        raise RefusedError(f"someone took these off {where}, and they would land:{listed}", hint)

    if pushed.relation is Relation.REWRITTEN_AND_NEWER:
        command = planning.pick_command(member, pushed.incoming)
    elif pushed.relation is Relation.REMOTE_IS_NEWER and pushed.leaving:
        command = pull
    else:
        return
    listed = commits.under_a_message(pushed.incoming or pushed.leaving)
    message = f"{where} has commits that are not in this branch:{listed}"
    raise RefusedError(message, f"take them in first: {command}")
