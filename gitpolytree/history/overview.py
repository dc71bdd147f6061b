"""All that `list` and `status` know about one member."""

from collections.abc import Sequence
from typing import NamedTuple

from gitpolytree.git import merging, refs, status
from gitpolytree.history import own_work, pushed_branch
from gitpolytree.history.own_work_types import OwnWork, Progress
from gitpolytree.history.pushed_branch import PushedBranch, Relation
from gitpolytree.sets import member_state, placed_files, setup_state, wires
from gitpolytree.sets.member_state import MemberState
from gitpolytree.sets.model import Member, Record
from gitpolytree.sets.wires import Wires


class MemberOverview(NamedTuple):
    state: MemberState
    work: OwnWork
    wires: Wires
    pushed: PushedBranch | None = None  # None if the branch is not on the remote
    conflicts: Sequence[str] = ()  # what a sync would meet
    has_purged_commits: bool = False
    nested_repos: Sequence[str] = ()
    exposed: Sequence[str] = ()  # files that we placed, and that are not ignored
    stale: bool = False

    @property
    def member(self) -> Member:
        return self.state.member

    @property
    def is_open(self) -> bool:
        return self.work.progress is Progress.OPEN

    @property
    def is_unpushed(self) -> bool:
        if not self.is_open or not self.pushed:
            return self.is_open
        # A sync that only takes commits out leaves the branch with none to add.
        return self.pushed.ahead > 0 or self.pushed.relation is Relation.REWRITTEN_BY_SYNC


def tip_of(state: MemberState) -> str | None:
    """During a rebase HEAD is somewhere on the way, and the branch is what the user knows."""
    if state.branch and state.operation:
        return refs.branch_tip(state.member.clone_git, state.branch) or state.changes.head
    return state.changes.head


def without_commits(record: Record, state: MemberState) -> MemberOverview:
    """For a member that git cannot look at."""
    return MemberOverview(
        state, OwnWork(tip="", base="", start=None), wires.read(record, state.member)
    )


def of_member(record: Record, member: Member, *, refresh_index: bool) -> MemberOverview:
    state = member_state.read(record, member, refresh_index=refresh_index)
    tip = tip_of(state)
    if not tip:
        return without_commits(record, state)

    # A member that has drifted is described by the branch that it is on.
    current = member._replace(branch=state.branch) if state.branch else member
    work = own_work.compare_with_base(record, current, tip)
    pushed = None
    if work.pushed_tip:
        pushed = pushed_branch.compare(record, current, work, work.pushed_tip)
    conflicts = []
    if work.progress is Progress.OPEN and work.may_conflict and work.start:
        conflicts = merging.trial(member.git, start=work.start, tip=tip, onto=work.base).conflicts

    return MemberOverview(
        state,
        work,
        wires.read(record, member),
        pushed,
        conflicts,
        has_purged_commits=bool(own_work.purged(member, work)),
        nested_repos=status.nested_repos(member.git, state.changes),
        exposed=placed_files.exposed(record, member) if state.changes.untracked else (),
        stale=setup_state.is_stale(record, member),
    )
