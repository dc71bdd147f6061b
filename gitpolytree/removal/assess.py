"""What removing one member would put at risk, and how far its branch has got."""

import os
from typing import NamedTuple

from gitpolytree import files, text
from gitpolytree.errors import InterruptError, PolyError
from gitpolytree.git import commits, head, index, layout, refs, submodules
from gitpolytree.git.handle import Git
from gitpolytree.git.index import Index
from gitpolytree.history import own_work
from gitpolytree.history.own_work_types import Progress
from gitpolytree.sets import member_state
from gitpolytree.sets.member_state import MemberState
from gitpolytree.sets.model import Health, Member, Record
from gitpolytree.sets.trash import take_out


class Assessment(NamedTuple):
    state: MemberState
    risks: list[str]  # why its removal is refused
    submodules: tuple[str, ...] = ()  # those that are checked out
    tip: str | None = None  # of the set's branch, as are the next two
    progress: Progress = Progress.UNTOUCHED
    ahead: int = 0

    @property
    def member(self) -> Member:
        return self.state.member

    @property
    def name(self) -> str:
        return self.state.name


def assess(record: Record, member: Member) -> Assessment:
    """A check that fails is a risk: unknown is not clean."""
    try:
        return _assess(record, member)
    except InterruptError:
        raise
    except PolyError as error:
        return unchecked(member, f"cannot be checked: {error}")


def unchecked(member: Member, risk: str) -> Assessment:
    return Assessment(MemberState.unknown(member, Health.BROKEN), [risk], progress=Progress.OPEN)


def with_tip(record: Record, found: Assessment, tip: str | None) -> Assessment:
    """The assessment for the set's branch at this commit."""
    if not tip:
        return found
    work = own_work.measure(record, found.member, tip)
    return found._replace(tip=tip, progress=work.progress, ahead=work.ahead)


def _assess(record: Record, member: Member) -> Assessment:
    state = member_state.read(record, member)
    if state.health is Health.BROKEN:
        raise PolyError("it and its clone have lost each other; see `git poly doctor`")
    layout.require_git_dir(member.clone)

    found = Assessment(state, [])
    if state.health is Health.OK:
        entries = index.read(member.git)
        checked_out = submodules.checked_out(member.git, entries)
        found = Assessment(state, _worktree_risks(state, entries), tuple(checked_out))
        for path, own_entries in checked_out.items():
            git = member.git._replace(folder=os.path.join(member.path, path))
            if risk := _submodule_risk(git, own_entries):
                found.risks.append(f"the submodule {path} has {risk}")
    found.risks.extend(_git_dir_risks(state))

    if not member.branch:
        return found
    if state.changes.branch == member.branch:
        return with_tip(record, found, state.changes.head)
    return with_tip(record, found, refs.branch_tip(member.clone_git, member.branch))


def _worktree_risks(state: MemberState, entries: Index) -> list[str]:
    member, changes = state.member, state.changes
    risks = []
    if changes.dirty:
        paths = text.listing(changes.tracked + changes.untracked, 3)
        risks.append(f"{changes.summary()} ({paths})")
    if hidden := sorted(set(index.hidden_edits(member.git, entries)) - set(changes.modified)):
        risks.append(f"edits hidden from git status in {text.listing(hidden, 3)}")

    has_moved = changes.head not in (None, member.first_commit, member.base_commit)
    if not changes.branch and has_moved and commits.is_on_no_branch(member.git, "HEAD"):
        risks.append("commits that are only on a detached HEAD")
    return risks


def _submodule_risk(git: Git, entries: Index) -> str | None:
    """Work in a submodule that the status of the repo around it does not show."""
    if edits := index.hidden_edits(git, entries):
        return f"hidden edits in {text.listing(edits)}"
    if unfinished := head.operation_in(git.folder):
        return f"a {unfinished} in progress"
    if commits.has_unpushed(git):
        return "commits that are not pushed"
    return None


def _git_dir_risks(state: MemberState) -> list[str]:
    """These outlast a worktree's files."""
    risks = []
    if git_dir := take_out.git_dir_of(state.member):
        reason = files.read_bytes(os.path.join(git_dir, "locked"))
        if reason is not None:
            risks.append(f"locked: {os.fsdecode(reason).strip() or 'no reason was given'}")
        if unfinished := state.operation or head.operation_by_files(git_dir):
            risks.append(f"a {unfinished} is in progress")
    if state.sandbox_operation:
        risks.append(f"a {state.sandbox_operation} is in progress in the sandbox")
    return risks
