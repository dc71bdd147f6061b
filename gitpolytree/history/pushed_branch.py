"""How a member's branch stands to its copy on the remote, and whose commits are there."""

from collections.abc import Sequence
from enum import Enum, auto
from typing import NamedTuple

from gitpolytree.git import commit as git_commit
from gitpolytree.git import commits, reflog, refs
from gitpolytree.git.commits import Commit
from gitpolytree.history import (
    branch_log,
    forced_remote,
    last_seen,
    merged,
    new_forms,
    right_to_force,
)
from gitpolytree.history.forced_remote import Withdrawn
from gitpolytree.history.own_work_types import OwnWork
from gitpolytree.sets.model import Member, Origin, Record


class Relation(Enum):
    CONTAINED = auto()  # we have all that the remote has
    REMOTE_IS_NEWER = auto()  # it has commits to pull, and we have rewritten none of its others
    REWRITTEN_BY_SYNC = auto()
    REWRITTEN_BY_HAND = auto()  # each of its commits is here in a new form
    LACKS_PUSHED_COMMITS = auto()  # some commits that we pushed are here in no form
    REWRITTEN_AND_NEWER = auto()  # we rewrote it, and it also has commits of others
    REWRITTEN_ON_BOTH_SIDES = auto()  # someone has forced away commits that we rewrote too


class PushedBranch(NamedTuple):
    relation: Relation
    ahead: int
    behind: int
    leaving: Sequence[Commit] = ()  # what a forced push would take off the remote
    incoming: Sequence[Commit] = ()  # those of them that are other people's, and are not here
    withdrawn: Withdrawn = Withdrawn()  # what someone's force-push dropped, and we still have

    @property
    def is_rewritten(self) -> bool:
        return self.relation not in (Relation.CONTAINED, Relation.REMOTE_IS_NEWER)


def compare(record: Record, member: Member, work: OwnWork, theirs: str) -> PushedBranch:
    """`theirs` is the remote's commit, which the clone must have."""
    withdrawn = forced_remote.find(member, work, theirs) if work.tip != theirs else Withdrawn()
    if theirs == work.pushed_tip and not work.to_pull and not withdrawn.commits:
        return PushedBranch(Relation.CONTAINED, ahead=work.to_push, behind=0)

    git = member.clone_git
    only_ours, only_theirs = commits.both_sides(git, work.tip, theirs)
    found = PushedBranch(Relation.CONTAINED, ahead=len(only_ours), behind=len(only_theirs))
    if not only_theirs and not withdrawn.commits:
        return found

    leaving = commits.between(git, [theirs], [work.tip, work.base])
    found = found._replace(leaving=leaving, withdrawn=withdrawn)
    if withdrawn.last_copy:
        return found._replace(relation=Relation.REWRITTEN_ON_BOTH_SIDES)
    if not only_theirs:
        return found._replace(relation=Relation.REMOTE_IS_NEWER)
    if right_to_force.covers(record, member, work.tip, theirs):
        return found._replace(relation=Relation.REWRITTEN_BY_SYNC)

    not_base = [work.tip, work.base, *last_seen.read(record, member).once_in_base(member)]
    not_base += _merged_bases(record, member, work)
    at_stake = commits.between(git, [theirs], not_base)
    never_here = _ids(commits.between(git, [theirs], [*not_base, *_once_here(member)]))
    foreign = (
        never_here | _brought_by_others(member, work, at_stake) | pushed_from_elsewhere(member)
    )
    of_others = [commit for commit in at_stake if commit.id in foreign]
    copied = _ids(new_forms.with_a_copy(git, of_others, only_ours))

    was_rewritten = any(
        commit.id not in foreign or (commit.id not in never_here and commit.id in copied)
        for commit in at_stake
    )
    incoming = [commit for commit in of_others if commit.id not in copied]
    found = found._replace(incoming=incoming)
    if not was_rewritten:
        return found._replace(relation=Relation.REMOTE_IS_NEWER)
    if any(not commit.is_merge for commit in incoming):
        return found._replace(relation=Relation.REWRITTEN_AND_NEWER)
    if withdrawn.commits:  # forcing would put them back, which only the user may decide
        return found._replace(relation=Relation.LACKS_PUSHED_COMMITS)
    # After an undo it is the remote that has the newer forms, with whatever was added to them.
    undone = _ids(commits.between(git, branch_log.taken_back(member), branch_log.lineage(member)))
    is_newer_here = undone.isdisjoint(_ids(at_stake)) and have_new_forms(at_stake, only_ours)
    if is_newer_here or merged.holds_all_of(git, theirs, work.tip):
        return found._replace(relation=Relation.REWRITTEN_BY_HAND)
    return found._replace(relation=Relation.LACKS_PUSHED_COMMITS)


def goes_on(member: Member, work: OwnWork, pushed: PushedBranch) -> bool:
    """For a member that is merged: whether newer work has been pushed, which is not."""
    if pushed.relation is not Relation.REMOTE_IS_NEWER or not pushed.leaving:
        return False
    return not merged.holds_all_of(member.clone_git, work.pushed_tip or "", work.base)


def _merged_bases(record: Record, member: Member, work: OwnWork) -> list[str]:
    """The tips of earlier bases whose content the present one has, as after a parent's squash."""
    git, seen = member.clone_git, last_seen.read(record, member).tips
    tips = [tip for ref, tip in seen.items() if ref not in (member.tracking_ref, member.base)]
    return [
        tip for tip in tips if refs.commit_of(git, tip) and merged.holds_all_of(git, tip, work.base)
    ]


def _ids(some: Sequence[Commit]) -> set[str]:
    return {commit.id for commit in some}


def have_new_forms(old: Sequence[Commit], new: Sequence[Commit]) -> bool:
    return len(new_forms.find(old, new)) == len(old)


def _pushed_from_here(member: Member) -> list[str]:
    return [
        move.new for move in branch_log.of_pushed_branch(member) if move.message == reflog.PUSHED
    ]


def _once_here(member: Member) -> list[str]:
    return [*branch_log.lineage(member), *_pushed_from_here(member), member.first_commit]


def _brought_by_others(member: Member, work: OwnWork, some: Sequence[Commit]) -> set[str]:
    """Other people's commits, but for those that our own push put there, such as another base's."""
    found = _ids(by_other_people(member, some))
    for move in reversed(branch_log.of_pushed_branch(member)):
        if found and move.message == reflog.PUSHED:
            there_before = move.old or member.first_commit
            found -= _ids(commits.between(member.clone_git, [move.new], [there_before, work.base]))
    return found


def by_other_people(member: Member, some: Sequence[Commit]) -> list[Commit]:
    """Those that the user neither wrote nor committed."""
    if not some:
        return []
    email = git_commit.author_email(member.git).casefold()
    return [
        commit
        for commit in some
        if email not in (commit.author_email.casefold(), commit.committer_email.casefold())
    ]


def pushed_from_elsewhere(member: Member) -> set[str]:
    """Commits that reached the remote's branch from another clone, whoever's that is."""
    fetched = {
        move.new for move in branch_log.of_pushed_branch(member) if move.message != reflog.PUSHED
    }
    if member.origin is not Origin.OWN and member.made_branch:
        fetched.add(member.first_commit)
    ours = {*branch_log.made_here(member), *_pushed_from_here(member)}
    fetched -= ours
    if not fetched:
        return set()
    below = commits.between(member.clone_git, fetched, [*ours, member.base, member.base_commit])
    return fetched | _ids(below)
