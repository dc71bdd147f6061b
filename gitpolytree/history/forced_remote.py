"""What someone else's force-push took off a member's pushed branch, and what we still have of it.

They may have purged a secret, so neither those commits nor our copies of them may go back.
"""

from collections.abc import Sequence
from typing import NamedTuple

from gitpolytree.git import commits, merging
from gitpolytree.git.commits import Commit
from gitpolytree.history import branch_log, divergence, new_forms
from gitpolytree.history.own_work_types import OwnWork
from gitpolytree.sets.model import Member


class Withdrawn(NamedTuple):
    commits: Sequence[Commit] = ()  # as the remote had them, oldest first
    last_copy: str | None = None  # the newest of our own rewrites of them, if we made any
    copies_add_nothing: bool = False  # they were only moved to a newer base


def find(member: Member, work: OwnWork, theirs: str) -> Withdrawn:
    forced = branch_log.forced_away_by_others(member)
    if not forced:
        return _brought_back_by_undo(member, work, theirs)
    git = member.clone_git
    of_the_base = [work.base, *branch_log.former_tips(git, member.base)]
    withdrawn = commits.between(git, forced, [theirs, *of_the_base])
    if not withdrawn:
        return Withdrawn()

    ours = commits.between(git, [work.tip], [theirs, work.base])
    rewritten = [commit for commit in withdrawn if commit not in ours]
    in_their_place = commits.between(git, [theirs], [*forced, *of_the_base])
    only_ours = [commit for commit in ours if commit not in withdrawn]
    copies = _copies(member, rewritten, in_their_place, only_ours)
    if not copies:
        dropped = divergence.find(git, work.tip, theirs, forced).dropped
        return Withdrawn([commit for commit in dropped if commit in ours])  # and not the base's

    withdrawn = [commit for commit in withdrawn if commit in ours or commit in copies]
    last = max(copies.values(), key=ours.index).id
    return Withdrawn(withdrawn, last, _adds_nothing(member, work, withdrawn[-1].id, last))


def _brought_back_by_undo(member: Member, work: OwnWork, theirs: str) -> Withdrawn:
    """We have followed the force-push and pushed since, but may then have gone back."""
    forced = branch_log.ever_forced_away_by_others(member)
    if not forced:
        return Withdrawn()
    withdrawn = set(commits.between(member.clone_git, forced, [theirs]))
    return Withdrawn([commit for commit in work.commits if commit in withdrawn])


def _copies(
    member: Member, old: Sequence[Commit], in_their_place: Sequence[Commit], ours: Sequence[Commit]
) -> dict[Commit, Commit]:
    """Our own rewrite of each old commit that has one."""
    if not in_their_place:
        return new_forms.plain_copies(old, ours)

    first = in_their_place[0]
    if not commits.between(member.clone_git, [first.id], branch_log.lineage(member)):
        return {}  # we have pulled since, so ours were made from the new ones
    return new_forms.find(old, ours)


def _adds_nothing(member: Member, work: OwnWork, old: str, copy: str) -> bool:
    git = member.clone_git
    old_start, new_start = (commits.merge_base(git, tip, work.base) for tip in (old, copy))
    later = commits.between(git, [work.tip], [copy])
    if not old_start or not new_start or any(commit.is_merge for commit in later):
        return False
    moved = merging.trial(git, start=old_start, tip=old, onto=new_start, expected=copy)
    return not moved.conflicts and not moved.differences
