"""Deleting the branches that an earlier removal kept. The trash has their commits."""

from collections.abc import Collection, Sequence
from contextlib import ExitStack
from typing import NamedTuple

from gitpolytree import files, text
from gitpolytree.access.changing import changing
from gitpolytree.errors import NotFoundError, RefusedError, on_failure
from gitpolytree.git import branches, push_guard, refs, worktrees
from gitpolytree.history import own_work
from gitpolytree.sets import lookup
from gitpolytree.sets.context import Context
from gitpolytree.sets.model import Member, Record
from gitpolytree.sets.trash import entry as entries
from gitpolytree.sets.trash.entry_types import Phase, TrashedWorktree, TrashEntry


class DroppedBranches(NamedTuple):
    record: Record
    members: list[str]


def in_trash(ctx: Context, word: str) -> TrashEntry | None:
    """The newest removal of the set that the word names, unless it names a present set."""
    if any(word in (each.name, each.branch) for each in lookup.every_set(ctx).records):
        return None
    whole = (each for each in entries.in_trash(ctx.store).entries if each.whole)
    return next((each for each in whole if word in (each.record.name, each.record.branch)), None)


def drop(ctx: Context, removed: Sequence[TrashEntry], *, dry_run: bool) -> list[DroppedBranches]:
    """Every branch is checked before any is deleted."""
    with ExitStack() as held, on_failure("No branch was deleted."):
        held.enter_context(changing(ctx, *(each.record.key for each in removed), dry_run=dry_run))
        planned = []
        for name in sorted({each.name for each in removed}):
            # The entry's lock keeps it from expiring, which it may while the branches are there.
            entry = held.enter_context(entries.locked(ctx.store, name))
            if not entry or entry.phase is not Phase.IN_TRASH:
                raise NotFoundError(f"{name} has left the trash", "see `git poly restore --list`")
            planned.append((entry, [item for item in entry.members if _is_kept(item)]))
        return [_delete(ctx, entry, kept, dry_run=dry_run) for entry, kept in planned]


def _delete(
    ctx: Context, entry: TrashEntry, kept: Sequence[TrashedWorktree], *, dry_run: bool
) -> DroppedBranches:
    warn_of_sets_on_top(ctx, [item.member for item in kept])
    deleted = []
    for item in kept:
        member, branch = item.member, item.member.branch or ""
        if dry_run:
            deleted.append(item.name)
        elif branches.delete(member.clone_git, branch, item.branches[branch]):
            push_guard.update(member.clone_git)
            deleted.append(item.name)
        else:
            ctx.events.warn(f"{member.name}: git could not delete '{branch}', so it is kept")
    return DroppedBranches(entry.record, deleted)


def warn_of_sets_on_top(
    ctx: Context, losing_their_branch: Sequence[Member], also_removed: Collection[str] = ()
) -> None:
    """`also_removed` has the paths of the members that go too, and so need no base."""
    going = {(member.clone, f"refs/heads/{member.branch}") for member in losing_their_branch}
    if not going:
        return
    for record in lookup.recorded(ctx).records:
        for member in record.writable:
            if (member.clone, member.base) in going and member.path not in also_removed:
                ctx.warn_once(
                    f"'{record.name}' is based on the branch {refs.short(member.base)}, which "
                    f"goes; give it another base: {own_work.onto_command(record, member)}"
                )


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
