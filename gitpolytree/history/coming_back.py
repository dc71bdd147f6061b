"""Commits that someone took out elsewhere, and that publishing a branch would bring back.

`own_work.purged` has the plain case, in which the member's base has dropped them.
"""

from collections.abc import Sequence
from typing import NamedTuple

from gitpolytree import text
from gitpolytree.git import commits, refs
from gitpolytree.git.commits import Commit
from gitpolytree.history import branch_log, forced_remote, last_seen, merged, new_forms, own_work
from gitpolytree.history.own_work_types import OwnWork
from gitpolytree.sets import stacks
from gitpolytree.sets.context import Context
from gitpolytree.sets.model import Member, Record


class InParent(NamedTuple):
    """Commits that a set below has yet to take out of its own branch."""

    parent: Record
    ref: str  # the branch that has dropped them
    commits: Sequence[Commit]
    command: str  # the parent's next step


def through_a_parent(
    ctx: Context, record: Record, member: Member, work: OwnWork
) -> InParent | None:
    for parent, below in stacks.members_below(ctx, record, member):
        found = _in_parent(parent, below)
        if found and commits.is_ancestor(member.clone_git, found.commits[0].id, work.tip):
            return found
    return None


def _in_parent(parent: Record, member: Member) -> InParent | None:
    git = member.clone_git
    tip = refs.branch_tip(git, member.branch or "")
    if not tip:
        return None
    work = own_work.compare_with_base(parent, member, tip)
    if purged := own_work.purged(member, work):
        return InParent(parent, member.base, purged, text.command("sync", parent.name))

    theirs = work.pushed_tip
    if not theirs or theirs == tip:
        return None
    withdrawn = forced_remote.find(member, work, theirs).commits
    if not withdrawn or merged.holds_all_of(git, withdrawn[-1].id, theirs):
        return None
    # Only the user knows whether they were meant to go. This lists them.
    pull = text.command("pull", parent.name, "-r", member.name, "--dry-run")
    return InParent(parent, member.tracking_ref or "", withdrawn, pull)


def in_the_history(record: Record, member: Member, work: OwnWork) -> list[Commit]:
    """Purged commits whose changes a merge has taken out. Only a squash leaves them behind."""
    if not any(commit.is_merge for commit in work.commits):
        return []
    git = member.clone_git
    earlier = last_seen.read(record, member).once_in_base(member)
    not_ours = set(commits.between(git, earlier, [work.base])) - set(work.commits)
    kept = [each for each in commits.between(git, [work.tip], [work.base]) if each in not_ours]
    return kept if kept and not merged.holds_all_of(git, kept[-1].id, work.base) else []


def among_own(record: Record, member: Member, work: OwnWork) -> dict[str, list[Commit]]:
    """The member's own commits that someone took off a branch, by that branch's ref.

    They stay the member's own, but whoever took them off may have had a reason.
    """
    taken_off = {member.tracking_ref or "": _withdrawn_before_deletion(record, member, work)}
    is_on_a_parent = record.parent and member.base.startswith("refs/heads/")
    if not is_on_a_parent and (earlier := branch_log.former_tips(member.clone_git, member.base)):
        taken_off[member.base] = commits.between(member.clone_git, earlier, [work.base])

    found = {}
    for ref, old in taken_off.items():
        if copies := new_forms.plain_copies(old, work.commits):
            found[ref] = list(copies.values())
    return found


def warnings_about_own(record: Record, member: Member, work: OwnWork) -> list[str]:
    return [
        f"someone took these off {refs.short(ref)}, and they stay here only because they are "
        f"yours; drop them if they must not come back:{text.indented(list(map(str, kept)), 10)}"
        for ref, kept in among_own(record, member, work).items()
    ]


def _withdrawn_before_deletion(record: Record, member: Member, work: OwnWork) -> list[Commit]:
    """While the pushed branch exists, `forced_remote` answers this, and a push is refused."""
    seen, ref = last_seen.read(record, member), member.tracking_ref or ""
    forced, last = seen.former_tips.get(ref), seen.tips.get(ref)
    if work.pushed_tip or not forced or not last:
        return []
    git = member.clone_git
    in_their_place = {commit.identity for commit in commits.between(git, [last], forced)}
    withdrawn = commits.between(git, forced, [last, work.base])
    return [commit for commit in withdrawn if commit.identity not in in_their_place]
