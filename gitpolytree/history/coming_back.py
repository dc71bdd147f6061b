"""Commits that someone took out elsewhere, and that publishing a branch would bring back.

`own_work.purged` has the plain case, in which the member's base has dropped them, and
`parents.py` those of a stack.
"""

from collections.abc import Sequence
from itertools import takewhile

from gitpolytree.git import commits, refs, trees
from gitpolytree.git.commits import Commit
from gitpolytree.history import branch_log, divergence, last_seen, merged, new_forms
from gitpolytree.history.own_work_types import OwnWork
from gitpolytree.sets.model import Member, Record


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
    if not work.commits:
        return {}
    taken_off = {member.tracking_ref or "": _withdrawn_before_deletion(record, member, work)}
    is_on_a_parent = record.parent and member.base.startswith("refs/heads/")
    if not is_on_a_parent and (earlier := branch_log.former_tips(member.clone_git, member.base)):
        taken_off[member.base] = commits.between(member.clone_git, earlier, [work.base])

    found = {}
    for ref, old in taken_off.items():
        kept = new_forms.with_a_copy(member.clone_git, work.commits, old)
        if not kept and old and ref == member.base:
            kept = _squashed_into(member, work, old)
        if kept:
            found[ref] = kept
    return found


def _squashed_into(member: Member, work: OwnWork, old: Sequence[Commit]) -> list[Commit]:
    """The own commits whose content these once brought into the base."""
    git = member.clone_git
    newest = max(commit.author_time for commit in old)

    def may_be_in_them(commit: Commit) -> bool:
        return len(commit.parents) == 1 and commit.author_time <= newest

    older = list(takewhile(may_be_in_them, work.commits))
    if not older:
        return []
    start = older[0].parents[0]  # the work's own start is later, if the base was merged in
    ours = trees.changes(git, start, older[-1].id)
    theirs = trees.changes_by_commit(git, [commit.id for commit in old if not commit.is_merge])
    if all(changed.keys().isdisjoint(ours) for changed in theirs):
        return []
    for end in divergence.newest_of_each_line(old):
        if landed := merged.compare(git, start, older, end.id).landed_up_to:
            return older[: [commit.id for commit in older].index(landed) + 1]
    return []


def warnings_about_own(record: Record, member: Member, work: OwnWork) -> list[str]:
    return [
        f"someone took these off {refs.short(ref)}, and they stay here only because they are "
        f"yours; drop them if they must not come back:{commits.under_a_message(kept)}"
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
