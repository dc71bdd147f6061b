"""Finishing or undoing a move that a crash cut short. The caller holds the set's lock."""

import os
from collections.abc import Collection, Sequence

from gitpolytree import files, locks
from gitpolytree.git import excludes
from gitpolytree.sets.context import Context
from gitpolytree.sets.journal import Removing, Restoring
from gitpolytree.sets.model import Member, Record
from gitpolytree.sets.stored import UnreadableError
from gitpolytree.sets.trash import entry as entries
from gitpolytree.sets.trash import expiry, kept_objects, put_back, take_out
from gitpolytree.sets.trash.entry_types import Phase, TrashedWorktree, TrashEntry


def recover(ctx: Context, journal: Removing | Restoring) -> str:
    """Returns what was done, in words. The caller ends the journal."""
    was_removing = isinstance(journal, Removing)
    with entries.locked(ctx.store, journal.entry) as entry:
        if entry and entry.phase in (Phase.IN_TRASH, Phase.DELETING):
            if not was_removing:
                return "undid an interrupted restore"
            take_out.finish(ctx, entry)
            return "finished an interrupted removal"

        if entry:
            _put_back_after_crash(ctx, entry)
        else:
            entries.discard(ctx.store.paths.trash_entry(journal.entry))
    return "undid an interrupted removal" if was_removing else "finished an interrupted restore"


def _put_back_after_crash(ctx: Context, entry: TrashEntry) -> None:
    """A `git gc` may have run since, while nothing in the clone named the kept objects."""
    for item in entry.items:
        if item.has_clone:
            kept_objects.give_back_all(entry, item)
    put_back.put_back(ctx, entry)


def put_back_unfinished(ctx: Context, key: str) -> None:
    """`trash_half_made` has no journal of its own, and may itself have been cut short."""
    for name in entries.names(ctx.store, key):
        try:
            entry = entries.load(ctx.store, name)
        except UnreadableError:
            continue  # an older removal's damage must not block this set
        if entry and entry.phase is Phase.LEAVING:
            _put_back_after_crash(ctx, entry)


def trash_half_made(
    ctx: Context,
    record: Record,
    members: Sequence[Member],
    *,
    whole: bool,
    checked_out: Collection[str] = (),
) -> str | None:
    """Someone may have written in a half-made worktree, so it goes by way of the trash.

    `checked_out` names the members whose checkout had ended.
    Returns the folder with the files that git does not have, if there are any.
    """
    items = [_half_made_item(each, is_checked_out=each.name in checked_out) for each in members]
    fingerprints = {item.name: take_out.fingerprint(item.git_dir) for item in items}
    entry = entries.blank(ctx.store, record._replace(members=tuple(members)), whole=False)
    entry = take_out.move_to_trash(ctx, entry._replace(members=tuple(items)), fingerprints)
    entry = entries.save(entry._replace(whole=whole, half_made=True))
    with locks.hold(entry.paths.top):
        left = expiry.expire(entry, find_merged=lambda git, item: [])
    return left.paths.all_files if left else None


def _half_made_item(member: Member, *, is_checked_out: bool) -> TrashedWorktree:
    git_dir = take_out.git_dir_of(member)
    item = TrashedWorktree(
        member,
        git_dir,
        excludes=tuple(excludes.read(member.clone, member.path)) if git_dir else (),
        foreign_files=take_out.has_foreign_files(member, git_dir),
    )
    if not git_dir:
        return item
    files.discard(os.path.join(git_dir, "index.lock"))
    if is_checked_out:
        item = item._replace(submodules=take_out.find_submodules(member.path, git_dir))
    else:
        # The index of a checkout that never ended says nothing about the files.
        files.discard(os.path.join(git_dir, "index"))
    return take_out.read_git_dir(item, git_dir)
