"""The rule by which `prune` tells a finished set."""

import time
from enum import Enum, auto

from gitpolytree import text
from gitpolytree.git import commits, refs
from gitpolytree.history import own_work
from gitpolytree.history.own_work_types import Progress
from gitpolytree.removal.assess import Assessment
from gitpolytree.removal.plan import Removal
from gitpolytree.removal.verdicts import Verdict
from gitpolytree.sets import store
from gitpolytree.sets.model import Member, Record


class Stage(Enum):
    """How far a member's commits have got. The first that applies to any of them counts."""

    OPEN = auto()
    PUSHED = auto()
    MERGED = auto()
    UNTOUCHED = auto()


def judge(removal: Removal, *, pushed: bool, older_than: float | None) -> Verdict:
    """With `pushed`, pushing finishes a member too. An untouched set goes if it is that idle."""
    record = removal.record
    names: dict[Stage, list[str]] = {stage: [] for stage in Stage}
    for found in removal.checked:
        names[_stage_of_member(record, found, pushed=pushed)].append(found.name)

    if names[Stage.OPEN]:
        wanted = "merged or pushed" if pushed else "merged"
        return Verdict.keep(record, f"not {wanted} in {text.listing(names[Stage.OPEN])}")
    if names[Stage.PUSHED]:
        return Verdict.go(removal, f"pushed in {text.listing(names[Stage.PUSHED])}")
    if names[Stage.MERGED]:
        return Verdict.go(removal, f"merged in {text.listing(names[Stage.MERGED])}")

    idle = time.time() - store.last_used(record)
    if older_than is not None and idle >= older_than:
        how_long = text.age(idle).replace("now", "a moment")
        return Verdict.go(removal, f"untouched, and idle for {how_long}")
    return Verdict.keep(record, "untouched: it has no commits")


def _stage_of_member(record: Record, found: Assessment, *, pushed: bool) -> Stage:
    """The set's branch counts, and so does whatever else the member was switched to."""
    member, changes = found.member, found.state.changes
    stages = [_stage(member, found.tip, found.progress, pushed=pushed)]
    if changes.head and changes.head != found.tip and not member.reference:
        switched = member._replace(branch=changes.branch)
        progress = own_work.measure(record, switched, changes.head).progress
        stages.append(_stage(switched, changes.head, progress, pushed=pushed))
    return next(stage for stage in Stage if stage in stages)


def _stage(member: Member, tip: str | None, progress: Progress, *, pushed: bool) -> Stage:
    if progress is Progress.MERGED:
        return Stage.MERGED
    if progress is Progress.UNTOUCHED:
        return Stage.UNTOUCHED
    if pushed and tip and member.tracking_ref:
        on_remote = refs.commit_of(member.clone_git, member.tracking_ref)
        if on_remote and commits.is_ancestor(member.clone_git, tip, on_remote):
            return Stage.PUSHED
    return Stage.OPEN
