"""Deleting the branches that an earlier removal kept. The trash has their commits."""

from typing import NamedTuple

from gitpolytree import files, text
from gitpolytree.access.changing import changing
from gitpolytree.errors import RefusedError, on_failure
from gitpolytree.git import branches, push_guard, refs, worktrees
from gitpolytree.sets import lookup
from gitpolytree.sets.context import Context
from gitpolytree.sets.model import Record
from gitpolytree.sets.trash import entry as entries
from gitpolytree.sets.trash.entry_types import Phase, TrashedWorktree


class DroppedBranches(NamedTuple):
    record: Record
    members: list[str]


def drop(ctx: Context, word: str, *, dry_run: bool) -> DroppedBranches | None:
    """None unless the word names a set that is in the trash, and no present one."""
    if any(word in (each.name, each.branch) for each in lookup.every_set(ctx).records):
        return None
    in_trash = entries.in_trash(ctx.store).entries
    named = [each for each in in_trash if word in (each.record.name, each.record.branch)]
    newest = next((each for each in named if each.whole), None)
    if not newest:
        return None

    # The entry's lock keeps it from expiring, which it may while the branches are there.
    with (
        changing(ctx, newest.record.key, dry_run=dry_run),
        entries.locked(ctx.store, newest.name) as entry,
    ):
        if not entry or entry.phase is not Phase.IN_TRASH:
            return None
        with on_failure("No branch was deleted."):
            kept = [item for item in entry.members if _is_kept(item)]
        if not dry_run:
            for item in kept:
                member, branch = item.member, item.member.branch or ""
                branches.delete(member.clone_git, branch, item.branches[branch])
                push_guard.update(member.clone_git)
    return DroppedBranches(entry.record, [item.name for item in kept])


def _is_kept(item: TrashedWorktree) -> bool:
    """Whether its branch is still there. Raises if that has been used since."""
    member, branch = item.member, item.member.branch
    if not branch or not item.has_clone or member.is_base_branch(branch):
        return False
    tip = refs.branch_tip(member.clone_git, branch)
    if not tip:
        return False
    if tip != item.branches.get(branch):
        hint = f"make a set of it first: {text.command('new', branch, '--existing')}"
        raise RefusedError(f"{member.name}: '{branch}' has moved since the removal", hint)
    if holder := worktrees.holder(member.clone_git, branch):
        message = f"{member.name}: '{branch}' is checked out at {files.shorten(holder)}"
        raise RefusedError(message, "switch that worktree to another branch")
    return True
