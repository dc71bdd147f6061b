"""All that `status` says about one member."""

from collections.abc import Sequence
from typing import NamedTuple

from gitpolytree.git import merging, refs, status, trees
from gitpolytree.history import own_work, pushed_branch
from gitpolytree.history.own_work import OwnWork, Progress
from gitpolytree.history.pushed_branch import PushedBranch
from gitpolytree.sets import member_state, placed_files, setup_state
from gitpolytree.sets.member_state import MemberState
from gitpolytree.sets.model import Health, Member, Record


class Overlap(NamedTuple):
    """Another set that changes some of the same files."""

    set_name: str
    paths: list[str]


class MemberOverview(NamedTuple):
    state: MemberState
    work: OwnWork
    pushed: PushedBranch | None = None  # None if the branch is not on the remote
    conflicts: Sequence[str] = ()  # what a sync would meet
    has_purged_commits: bool = False
    nested_repos: Sequence[str] = ()
    exposed: Sequence[str] = ()  # files that we placed, and that are not ignored
    stale: bool = False
    overlaps: Sequence[Overlap] = ()

    @property
    def member(self) -> Member:
        return self.state.member

    @property
    def is_open(self) -> bool:
        return self.work.progress is Progress.OPEN

    @property
    def is_unpushed(self) -> bool:
        return self.is_open and (self.pushed is None or self.pushed.ahead > 0)


def tip_of(state: MemberState) -> str | None:
    """During a rebase HEAD is somewhere on the way, and the branch is what the user knows."""
    if state.branch and state.operation:
        return refs.branch_tip(state.member.clone_git, state.branch) or state.changes.head
    return state.changes.head


def as_checked_out(state: MemberState) -> Member:
    """The member as if the branch that it has drifted to were its own."""
    return state.member._replace(branch=state.branch) if state.branch else state.member


def of_member(record: Record, member: Member, other_sets: Sequence[Record]) -> MemberOverview:
    state = member_state.read(record, member, refresh_index=True)
    tip = tip_of(state)
    if not tip:
        return MemberOverview(state, OwnWork(tip="", base="", start=None))

    current = as_checked_out(state)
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
        pushed,
        conflicts,
        has_purged_commits=bool(own_work.purged(member, work)),
        nested_repos=status.nested_repos(member.git, state.changes),
        exposed=placed_files.exposed(record, member) if state.changes.untracked else (),
        stale=setup_state.is_stale(record, member),
        overlaps=_overlaps(state, work, other_sets),
    )


def _overlaps(state: MemberState, work: OwnWork, other_sets: Sequence[Record]) -> list[Overlap]:
    rivals = [
        (record, member)
        for record in other_sets
        for member in record.writable
        if member.clone == state.member.clone
    ]
    ours = _changed_paths(state, work) if rivals else set()
    if not ours:
        return []

    found = []
    for record, member in rivals:
        their_state = member_state.read(record, member)
        if their_state.health is Health.OK and (tip := tip_of(their_state)):
            theirs = _changed_paths(their_state, own_work.measure(record, member, tip))
            if shared := ours & theirs:
                found.append(Overlap(record.name, sorted(shared)))
    return found


def _changed_paths(state: MemberState, work: OwnWork) -> set[str]:
    git, changes = state.member.git, state.changes
    paths = set(changes.tracked)
    has_folders = any(path.endswith("/") for path in changes.untracked)
    paths.update(status.untracked(git) if has_folders else changes.untracked)
    if work.start and work.progress is Progress.OPEN:
        paths.update(trees.changes(git, work.start, work.tip))
    return paths
