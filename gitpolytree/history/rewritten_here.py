"""Two things that a rewrite with plain git can hide, and that only the reflogs still show."""

from collections.abc import Sequence

from gitpolytree.git import commits, objects, trees
from gitpolytree.git.commits import Commit
from gitpolytree.history import branch_log, merged
from gitpolytree.history.own_work_types import OwnWork
from gitpolytree.sets.model import Member

_MOST_EARLIER_FORMS = 20


def copies_of_dropped(
    member: Member, own: Sequence[Commit], base: str, once_in_base: Sequence[str]
) -> list[Commit]:
    """Those of `own` that a rebase made from commits which the base has dropped.

    A commit that was written or picked on this branch is ours, whatever it looks like.
    """
    if not own or not branch_log.was_rebased(member):
        return []
    git = member.clone_git
    identities = {commit.identity for commit in own}
    dropped = commits.between(git, once_in_base, [base])
    originals = {commit.identity: commit for commit in dropped if commit.identity in identities}
    if not originals:
        return []

    tips = [move.new for move in branch_log.of_own_branch(member)]
    once_here = commits.between(git, tips, [base])
    written = set(branch_log.written_here(member))
    ours = {commit.identity for commit in once_here if commit.id in written}
    if not set(branch_log.made_here(member)).isdisjoint(commit.id for commit in dropped):
        return []  # our own commits reached the base, and were taken out again

    copies = []
    for commit in own:
        original = originals.get(commit.identity)
        if not original or original not in once_here or commit.identity in ours:
            continue
        if not commit.is_merge and _paths_of(member, commit) <= _paths_of(member, original):
            copies.append(commit)
    return copies


def _paths_of(member: Member, commit: Commit) -> set[str]:
    groups = trees.changes_by_commit(member.clone_git, [commit.id])
    return {path for group in groups for path in group}


def merged_earlier_form(member: Member, work: OwnWork, landed: str | None) -> str | None:
    """A commit of ours that the base took, and from which an amend has since taken something.

    The amended commit does not show what it lacks, so it would pass for merged, and a rebase
    would bring the rest back. `landed` is the newest commit of the branch that the base holds.
    """
    git = member.clone_git
    # If none of the branch has landed, work that was reset away is simply not wanted in it.
    former = branch_log.amended_or_reset_tips(member) if landed else branch_log.amended_tips(member)
    former = list(dict.fromkeys(reversed(former)))[:_MOST_EARLIER_FORMS]
    if not former or not work.start:
        return None

    former = [tip for tip in objects.ids_of(git, [f"{tip}^{{commit}}" for tip in former]) if tip]
    pairs = [(work.start, work.base), *((tip, work.tip) for tip in former)]
    in_base, *since_each = trees.changes_of_each(git, pairs)
    for tip, since in zip(former, since_each, strict=True):
        if in_base.keys().isdisjoint(since) or commits.is_ancestor(git, work.tip, tip):
            continue
        form = _landed_part(member, tip, work)
        if form and work.dropped and not commits.is_ancestor(git, work.dropped[-1].id, form):
            continue  # what the base has dropped would pass for a part of our amend
        holders = (work.tip, landed or work.tip, work.start)
        if form and not any(merged.holds_all_of(git, form, each) for each in {*holders}):
            return form
    return None


def _landed_part(member: Member, tip: str, work: OwnWork) -> str | None:
    """The newest commit below this former tip that is our own, and that the base holds."""
    git = member.clone_git
    start = commits.merge_base(git, tip, work.base)
    if not start:
        return None
    own = commits.between(git, [tip], [start])
    landed = merged.compare(git, start, own, work.base).landed_up_to
    if landed:
        # If it stood on a newer base than the branch does, they differ by others' commits too.
        return landed if commits.is_ancestor(git, start, work.tip) else None
    # After a real merge the base has the commit itself.
    return start if start in branch_log.made_here(member) else None
