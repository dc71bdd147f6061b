"""Moving worktrees into the trash. Until the entry says that they are in, a failure undoes it."""

import os
from collections.abc import Sequence
from contextlib import ExitStack, suppress
from typing import NamedTuple

from gitpolytree import files, parallel, process
from gitpolytree.errors import NotFoundError
from gitpolytree.git import (
    branches,
    excludes,
    head,
    index,
    layout,
    push_guard,
    refs,
    submodules,
    trashed,
)
from gitpolytree.git.handle import Git, GitError
from gitpolytree.sets import generated, lookup, moving, placed_files
from gitpolytree.sets.context import Context
from gitpolytree.sets.model import Health, Member
from gitpolytree.sets.trash import entry as entries
from gitpolytree.sets.trash import kept_objects, put_back
from gitpolytree.sets.trash.entry_types import Phase, TrashedWorktree, TrashEntry


class FileStamp(NamedTuple):
    path: str
    inode: int
    modified: int


Fingerprint = list[FileStamp]


def git_dir_of(member: Member) -> str | None:
    """The member's own git dir, even if its files have gone or others are in their place."""
    if member.health() is Health.OK:
        return layout.git_dir(member.path)
    if not layout.git_dir(member.clone):
        return None
    return layout.registrations(member.clone).get(member.path)


def has_foreign_files(member: Member, git_dir: str | None) -> bool:
    """Whether what is at the member's path belongs to some other git dir, or to none."""
    pointed = layout.pointed_git_dir(member.path)
    if not pointed or not git_dir:
        return True
    return os.path.realpath(pointed) != os.path.realpath(git_dir)


def find_submodules(worktree: str, git_dir: str | None) -> dict[str, str]:
    """As `submodule_git_dirs`, for all that are checked out."""
    checked_out: tuple[str, ...] = ()
    with suppress(GitError, NotFoundError):  # it goes as it is, also if it is damaged
        git = Git(worktree, hooks=False)
        checked_out = tuple(submodules.checked_out(git, index.read(git)))
    return submodule_git_dirs(worktree, git_dir, checked_out)


def submodule_git_dirs(
    worktree: str, git_dir: str | None, paths: tuple[str, ...]
) -> dict[str, str]:
    """For the submodules whose git dir is inside the worktree's, and so moves with that."""
    found = {}
    for path in paths:
        own = layout.require_git_dir(os.path.join(worktree, path))
        if git_dir and files.is_within(own, git_dir):
            found[path] = os.path.relpath(own, git_dir)
    return found


def fingerprint(git_dir: str | None) -> Fingerprint:
    """This changes whenever git commits, stages or switches in that worktree."""
    if not git_dir:
        return []
    stamps = []
    for path, entry in files.walk(git_dir, lambda path: path != "modules"):
        with suppress(FileNotFoundError):
            modified = entry.stat(follow_symlinks=False).st_mtime_ns
            stamps.append(FileStamp(path, entry.inode(), modified))
    return sorted(stamps)


def read_git_dir(item: TrashedWorktree, git_dir: str) -> TrashedWorktree:
    """The item with HEAD, its branch and the index as they are now. This needs no files."""
    git = trashed.handle(git_dir)
    branch = head.branch_of_git_dir(git_dir) or head.branch_in_operation(git_dir)
    tips = dict(item.branches)
    if branch and (tip := refs.branch_tip(item.member.clone_git, branch)):
        if tips.get(branch, tip) != tip:
            item = item._replace(delete_branch=False)
        tips[branch] = tip
    has_index = os.path.exists(os.path.join(git_dir, "index"))
    return item._replace(
        head=trashed.head_commit(git),
        checked_out=branch,
        branches=tips,
        staged=has_index and trashed.has_staged_changes(git),
    )


def move_to_trash(
    ctx: Context, entry: TrashEntry, fingerprints: dict[str, Fingerprint]
) -> TrashEntry:
    """Move all of the entry's worktrees, or none. The caller holds the set's lock.

    Each item's fingerprint dates from before the item was described.
    """

    def keep_objects(item: TrashedWorktree) -> None:
        if item.has_clone:
            kept_objects.keep(entry, item, item.git_dir)

    try:
        entries.save(entry)
        parallel.run_all(keep_objects, entry.items, ctx.jobs)
        # A worktree goes before the folder around it.
        order = [*reversed(entry.others), *entry.members]
        moved = [_move_out(entry, item, fingerprints[item.name]) for item in order]
        for item in entry.members:
            state = entry.record.paths.member(item.name).state
            moving.move(state, entry.paths.member(item.name).state)
        if entry.whole and not entry.record.discovered:
            moving.move(entry.record.paths.folder, entry.paths.set.folder)
        return entries.save(entry.with_items(*moved)._replace(phase=Phase.IN_TRASH))
    except BaseException:
        with process.uninterrupted():
            put_back.put_back(ctx, entry)
        raise


def _move_out(entry: TrashEntry, item: TrashedWorktree, before: Fingerprint) -> TrashedWorktree:
    """The git dir goes first: from then on no commit can arrive, and no prune can take it."""
    member = item.member
    if item.git_dir:
        parked, git_dir = entry.parking_place(item), entry.paths.git_dir(item.name)
        with layout.repo_lock(member.clone):
            os.rename(item.git_dir, parked)
        has_changed = fingerprint(parked) != before
        moving.move(parked, git_dir)
        trashed.set_clone(git_dir, member.clone)
        if has_changed:
            item = read_git_dir(item, git_dir)
            kept_objects.keep(entry, item, git_dir)

    in_trash = entry.paths.files(item.name)
    with ExitStack() as lifted:
        if not entry.is_member(item):  # it may be inside a read-only reference
            lifted.enter_context(files.writable(os.path.dirname(member.path)))
        moving.move(member.path, in_trash)
    if item.git_dir and not item.foreign_files and os.path.isdir(in_trash):
        # A shell may still stand there, and the git dir's name may go to another worktree.
        layout.point_to(in_trash, "removed-see-git-poly-restore")
    return item


def finish(ctx: Context, entry: TrashEntry) -> set[str]:
    """Clear up after members that are in the trash. It is safe to repeat.

    Returns the names of those whose branch was deleted.
    """
    with_clones = [item for item in entry.members if item.has_clone]
    parallel.for_each(lambda item: drop_excludes(ctx, item.member), with_clones, 1)
    deleted = parallel.for_each(_delete_branch, with_clones, ctx.jobs).done

    record = entry.record
    if entry.whole:
        files.discard(record.paths.record)
        moving.move(record.paths.state, entry.paths.set.state)
        if not record.discovered:
            generated.unhide(ctx.store, record)
    elif not record.discovered and (current := ctx.store.load(record.key)):
        gone = {item.name for item in entry.members}
        left = tuple(member for member in current.members if member.name not in gone)
        ctx.store.save(current._replace(members=left))
    return {name for name, was_deleted in deleted.items() if was_deleted}


def drop_excludes(ctx: Context, member: Member) -> None:
    """All worktrees of a clone share its excludes, so another set may be relying on these."""
    placed_files.follow_moved_root(member)
    if not excludes.read(member.clone, member.path):
        return
    found = lookup.recorded(ctx)
    if found.unreadable:
        return  # we cannot tell what that set needs, and a pattern too many does no harm
    for record in found.records:
        for other in _healthy_in_clone(record.members, member.clone):
            placed_files.keep_ignored(record, other)
    excludes.write(member.clone, member.path, ())


def _healthy_in_clone(members: Sequence[Member], clone: str) -> list[Member]:
    return [each for each in members if each.clone == clone and each.health() is Health.OK]


def _delete_branch(item: TrashedWorktree) -> bool:
    """Delete the member's branch if that was planned. Says whether it went."""
    member = item.member
    was_deleted = False
    if item.delete_branch and member.branch and member.branch in item.branches:
        tip = item.branches[member.branch]
        was_deleted = branches.delete(member.clone_git, member.branch, tip)
    push_guard.update(member.clone_git)
    return was_deleted
