"""Giving a set's branch a new name in every member, or in none.

`git branch -m` deletes the old branch before it writes the new one, so a full disk can leave a
worktree with neither. Here both names exist until the record is saved. Up to then the change can
be undone, and each step can be repeated, so that recovery can always finish it.
"""

from typing import NamedTuple

from gitpolytree import process, temporary, text
from gitpolytree.errors import EXPECTED, RefusedError, explain
from gitpolytree.git import branches, commits, head, layout, push_guard, refs
from gitpolytree.sets import journal as journals
from gitpolytree.sets.context import Context
from gitpolytree.sets.journal import Renaming
from gitpolytree.sets.model import Member

_FINISH_HINT = "fix that, then finish the rename: git poly doctor --fix"


class BranchRename(NamedTuple):
    member: Member
    old: str
    new: str


def apply(ctx: Context, journal: Renaming) -> None:
    """Rename the branches. The caller holds the set's lock, and has checked the new name."""
    disks = [layout.common_dir(rename.member.clone) for rename in _renames(journal)]
    disks.append(ctx.store.ensure(ctx.store.paths.journals))
    with process.uninterrupted():
        try:
            with temporary.spare_room(disks):
                journals.begin(ctx.store, journal)
                _switch_to_new_branches(ctx, journal)
        except EXPECTED as failure:
            error = explain(failure)
            if _try_to_undo(ctx, journal):
                raise error.with_outcome("Nothing was renamed.") from None
            error.hint = _FINISH_HINT
            outcome = "The rename is half done, and could not be undone. No commit is lost."
            raise error.with_outcome(outcome) from None

        try:
            _delete_old_branches(ctx, journal)
        except EXPECTED as failure:
            error = explain(failure)
            error.hint = _FINISH_HINT
            raise error.with_outcome("Every member is on the new branch.") from None
        journals.end(ctx.store, journal.record)


def recover(ctx: Context, journal: Renaming) -> str:
    """Finish a rename that was cut short, and say so."""
    _switch_to_new_branches(ctx, journal)
    _delete_old_branches(ctx, journal)
    return "finished an interrupted rename"


def _renames(journal: Renaming) -> list[BranchRename]:
    """Without the members that had the name already, or whose clone has gone since."""
    new = journal.record.branch
    found = []
    for member in journal.record.writable:
        old = journal.old_branches.get(member.name, new)
        if old != new and layout.git_dir(member.clone):
            found.append(BranchRename(member, old, new))
    return found


def _switch_to_new_branches(ctx: Context, journal: Renaming) -> None:
    renames = _renames(journal)
    for rename in renames:
        try:
            _copy_branch(rename)
        except EXPECTED as failure:
            raise explain(failure).about(rename.member.name) from None
    for rename in renames:
        try:
            _move_head(rename.member, rename.old, rename.new)
        except EXPECTED as failure:
            raise explain(failure).about(rename.member.name) from None
    ctx.store.save(journal.record)


def _copy_branch(rename: BranchRename) -> None:
    member, old, new = rename
    if head.current_branch(member.path) == new or not refs.branch_tip(member.clone_git, old):
        return  # an earlier attempt got further than this
    # An earlier copy may lack the branch's config, or commits that were made since.
    if not _delete_duplicate(member, new, of=old):
        move_away = text.git_command(member.clone, "branch", "-m", new, "OTHER-NAME")
        raise RefusedError(f"the branch '{new}' is in the way", f"move it away: {move_away}")
    branches.copy(member.clone_git, old, new)


def _move_head(member: Member, old: str, new: str) -> None:
    if head.current_branch(member.path) == old:
        # Git's own words for a rename, which is how member_state.follow_renames knows one.
        head.attach(member.git, new, f"Branch: renamed refs/heads/{old} to refs/heads/{new}")


def _delete_duplicate(member: Member, branch: str, *, of: str) -> bool:
    """Delete a branch if the other one has all of its commits. Says whether it is gone now."""
    clone = member.clone_git
    tip = refs.branch_tip(clone, branch)
    if not tip:
        return True
    other_tip = refs.branch_tip(clone, of)
    if not other_tip or not commits.is_ancestor(clone, tip, other_tip):
        return False
    return branches.delete(clone, branch, tip)


def _delete_old_branches(ctx: Context, journal: Renaming) -> None:
    for member, old, new in _renames(journal):
        if not _delete_duplicate(member, old, of=new):
            ctx.events.warn(
                f"{member.name}: the old branch '{old}' was kept, "
                "because it is in use, has moved or could not be deleted"
            )
        push_guard.update(member.clone_git)


def _try_to_undo(ctx: Context, journal: Renaming) -> bool:
    """Go back to the old branches, and say whether that worked. If not, the journal stays."""
    if not ctx.store.is_changing(journal.record.key):
        return True  # it failed before it began
    try:
        for member, old, new in _renames(journal):
            _move_head(member, new, old)
            if not _delete_duplicate(member, new, of=old):
                return False
        journals.end(ctx.store, journal.record)
    except EXPECTED:
        return False
    return True
