"""What `merge` does in one member."""

from collections.abc import Sequence
from enum import StrEnum
from typing import NamedTuple

from gitpolytree import text
from gitpolytree.forges.base import Pull
from gitpolytree.git import refs
from gitpolytree.history.own_work_types import OwnWork
from gitpolytree.sets.model import Member, Record


class LandingAction(StrEnum):
    MERGE = "merge"
    SQUASH = "squash"
    REBASE = "rebase"
    FAST_FORWARD = "fast-forward"
    WAIT = "wait"  # it, or a member before it, still pins an old library
    MERGED = "merged"  # that had happened already
    UNTOUCHED = "untouched"  # it has no commits to land


class Step(NamedTuple):
    member: Member  # with the base that it has once the sets that it is stacked on have landed
    action: LandingAction
    work: OwnWork
    target: str  # the full ref of the branch that it lands in
    onto: str = ""  # the commit that --direct has found the target at
    pull: Pull | None = None
    pins: Sequence[str] = ()  # what it has to bump first, in sentences
    needs_terminal: bool = False  # the remote asks for a password
    landed: bool = False

    @property
    def name(self) -> str:
        return self.member.name

    @property
    def is_due(self) -> bool:
        return self.action not in (
            LandingAction.WAIT,
            LandingAction.MERGED,
            LandingAction.UNTOUCHED,
        )

    @property
    def target_branch(self) -> str:
        return refs.branch_of(self.target, self.member.remote)


def sync_command(record: Record, step: Step) -> str:
    """The command that puts the member's commits on top of its target."""
    stored = record.member(step.name)
    if stored and stored.base == step.target:
        return text.command("sync", record.name)
    return text.command("sync", record.name, "-r", step.name, "--onto", refs.short(step.target))
