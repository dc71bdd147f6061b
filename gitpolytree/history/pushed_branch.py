"""How a member's branch stands to its copy on the remote, and whose commits are there."""

from collections import Counter
from collections.abc import Sequence
from enum import Enum, auto
from typing import NamedTuple

from gitpolytree.git import commit as git_commit
from gitpolytree.git import commits, reflog
from gitpolytree.git.commits import Commit
from gitpolytree.history import merged, own_work, right_to_force
from gitpolytree.history.own_work_types import OwnWork
from gitpolytree.sets.model import Member, Origin, Record


class Relation(Enum):
    CONTAINED = auto()  # we have all that the remote has
    REMOTE_IS_NEWER = auto()  # it has commits to pull, and we have rewritten none of its others
    REWRITTEN_BY_SYNC = auto()
    REWRITTEN_BY_HAND = auto()  # each of its commits is here in a new form
    COMMITS_DROPPED = auto()  # some commits that we pushed are here in no form
    REWRITTEN_AND_NEWER = auto()  # we rewrote it, and it also has commits of others


class PushedBranch(NamedTuple):
    relation: Relation
    ahead: int
    behind: int
    leaving: Sequence[Commit] = ()  # what a forced push would take off the remote
    incoming: Sequence[Commit] = ()  # those of them that are other people's, and are not here

    @property
    def is_rewritten(self) -> bool:
        return self.relation not in (Relation.CONTAINED, Relation.REMOTE_IS_NEWER)


def compare(record: Record, member: Member, work: OwnWork, theirs: str) -> PushedBranch:
    """`theirs` is the remote's commit, which the clone must have."""
    if theirs == work.pushed_tip and not work.to_pull:
        return PushedBranch(Relation.CONTAINED, ahead=work.to_push, behind=0)

    git = member.clone_git
    only_ours, only_theirs = commits.both_sides(git, work.tip, theirs)
    found = PushedBranch(Relation.CONTAINED, ahead=len(only_ours), behind=len(only_theirs))
    if not only_theirs:
        return found

    leaving = commits.between(git, [theirs], [work.tip, work.base])
    found = found._replace(leaving=leaving)
    if right_to_force.covers(record, member, work.tip, theirs):
        return found._replace(relation=Relation.REWRITTEN_BY_SYNC)

    not_base = [work.tip, work.base, *own_work.former_tips(git, member.base)]
    at_stake = commits.between(git, [theirs], not_base)
    never_here = _ids(commits.between(git, [theirs], [*not_base, *_once_here(member)]))
    foreign = never_here | _ids(by_other_people(member, at_stake)) | pushed_from_elsewhere(member)
    ours_now = {commit.identity for commit in only_ours}

    was_rewritten = any(
        commit.id not in foreign or (commit.id not in never_here and commit.identity in ours_now)
        for commit in at_stake
    )
    incoming = [each for each in at_stake if each.id in foreign and each.identity not in ours_now]
    found = found._replace(incoming=incoming)
    if not was_rewritten:
        return found._replace(relation=Relation.REMOTE_IS_NEWER)
    if any(not commit.is_merge for commit in incoming):
        return found._replace(relation=Relation.REWRITTEN_AND_NEWER)
    if have_new_forms(at_stake, only_ours) or merged.holds_all_of(git, theirs, work.tip):
        return found._replace(relation=Relation.REWRITTEN_BY_HAND)
    return found._replace(relation=Relation.COMMITS_DROPPED)


def _ids(some: Sequence[Commit]) -> set[str]:
    return {commit.id for commit in some}


def have_new_forms(old: Sequence[Commit], new: Sequence[Commit]) -> bool:
    """An amend keeps a commit's author and date, whatever else it changes."""
    before = Counter((commit.author_email, commit.author_time) for commit in old)
    after = Counter((commit.author_email, commit.author_time) for commit in new)
    return before <= after


def _tracking_log(member: Member) -> list[reflog.RefMove]:
    return reflog.read(member.clone_git, member.tracking_ref) if member.tracking_ref else []


def _pushed_from_here(member: Member) -> list[str]:
    return [move.new for move in _tracking_log(member) if move.message == reflog.PUSHED]


def _once_here(member: Member) -> list[str]:
    branch_log = reflog.read(member.clone_git, f"refs/heads/{member.branch}")
    return [*(move.new for move in branch_log), *_pushed_from_here(member), member.first_commit]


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
    fetched = {move.new for move in _tracking_log(member) if move.message != reflog.PUSHED}
    if member.origin is not Origin.OWN and member.made_branch:
        fetched.add(member.first_commit)
    ours = {*own_work.made_here(member), *_pushed_from_here(member)}
    fetched -= ours
    if not fetched:
        return set()
    below = commits.between(member.clone_git, fetched, [*ours, member.base, member.base_commit])
    return fetched | _ids(below)
