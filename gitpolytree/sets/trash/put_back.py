"""Bringing an entry back. Every step can be repeated, so this also undoes half a removal."""

import itertools
import os
from contextlib import ExitStack
from os.path import basename, dirname, exists, join, lexists

from gitpolytree import files, parallel, text
from gitpolytree.git import branches, excludes, layout, push_guard, refs, trashed
from gitpolytree.sets import generated, moving, placed_files, readonly
from gitpolytree.sets.context import Context
from gitpolytree.sets.model import Health
from gitpolytree.sets.trash import entry as entries
from gitpolytree.sets.trash import leftovers
from gitpolytree.sets.trash.entry_types import Phase, TrashedWorktree, TrashEntry


def put_back(ctx: Context, entry: TrashEntry) -> None:
    """Move everything back, outer folders first, and discard the entry."""
    record = entry.record
    if entry.whole:
        _return_state(entry.paths.set.state, record.paths.state)
    if not record.discovered:
        generated.hide_from_enclosing_repo(ctx.store, record)
        _return_files(ctx, entry, entry.paths.set.folder, record.paths.folder)

    parallel.run_all(lambda item: _return_member(ctx, entry, item), entry.members, ctx.jobs)
    for item in entry.others:
        _return_other(ctx, entry, item)

    if entry.phase is Phase.RETURNING and not record.discovered:
        current = record._replace(members=()) if entry.whole else ctx.store.load(record.key)
        ctx.store.save((current or record).with_members(*(item.member for item in entry.members)))
    entries.discard(entry.paths)


def _is_in_trash(in_trash: str, home: str) -> bool:
    """First settle any move between file systems that was cut short, in either direction."""
    moving.settle(home, in_trash)
    moving.settle(in_trash, home)
    return lexists(in_trash)


def _return_state(in_trash: str, home: str) -> None:
    """For a folder of our own. Whatever has been written in its place since is stale."""
    if _is_in_trash(in_trash, home):
        files.remove_tree(home)
        moving.move(in_trash, home)


def _return_files(ctx: Context, entry: TrashEntry, in_trash: str, home: str) -> None:
    if not _is_in_trash(in_trash, home):
        return
    if aside := leftovers.move_aside(entry, home):
        place, aside = files.shorten(home), files.shorten(aside)
        ctx.events.warn(f"{place} had been made again, with only leftovers; they are in {aside}")
    moving.move(in_trash, home)


def _return_member(ctx: Context, entry: TrashEntry, item: TrashedWorktree) -> None:
    member, record = item.member, entry.record
    is_restore = entry.phase is Phase.RETURNING
    _return_state(entry.paths.member(item.name).state, record.paths.member(item.name).state)
    if is_restore and item.has_clone:
        # The excludes come first, so that a secret is never there without them.
        patterns = [*item.excludes, *excludes.read(member.clone, member.path)]
        excludes.write(member.clone, member.path, list(dict.fromkeys(patterns)))
    _return_files(ctx, entry, entry.paths.files(item.name), member.path)
    _return_to_clone(entry, item)

    if not is_restore or member.health() is not Health.OK:
        return
    if entry.half_made and (missing := trashed.complete_checkout(member.git.without_hooks())):
        finish = text.git_command(member.path, "checkout-index", "--all", "--quiet")
        ctx.events.warn(
            f"{member.name}: git could not check out {text.listing(missing, 3)}, "
            f"which now count as deleted\nbefore you commit, fix the cause and run: {finish}"
        )
    if entry.expired and member.reference:
        readonly.protect(member.path)
    placed_files.keep_ignored(record, member)


def _return_other(ctx: Context, entry: TrashEntry, item: TrashedWorktree) -> None:
    home = item.member.path
    with ExitStack() as lifted:
        if os.path.isdir(dirname(home)):  # it may be inside a read-only reference
            lifted.enter_context(files.writable(dirname(home)))
        _return_files(ctx, entry, entry.paths.files(item.name), home)
    _return_to_clone(entry, item)


def _return_to_clone(entry: TrashEntry, item: TrashedWorktree) -> None:
    if not item.has_clone:
        return
    if entry.phase is Phase.RETURNING:
        _make_branches(item)
    if item.git_dir:
        _register(entry, item, basename(item.git_dir))


def _make_branches(item: TrashedWorktree) -> None:
    """Make again those that have been deleted."""
    member, clone = item.member, item.member.clone_git
    for branch, tip in item.branches.items():
        if refs.branch_tip(clone, branch):
            continue
        if branch == member.branch:
            for key, value in item.branch_config.items():
                branches.set_config(clone, branch, key.rpartition(".")[2], value)
        # The reflog is how a branch with work of its own is told from an untouched one.
        why = "branch: Restored" if tip == member.first_commit else "commit (restored)"
        refs.move(clone, f"refs/heads/{branch}", tip, old=None, why=why)
    push_guard.update(clone, item.checked_out)


def _register(entry: TrashEntry, item: TrashedWorktree, old_name: str) -> None:
    """All is made ready beside the clone's `worktrees` folder. Then one rename registers it."""
    member, parked = item.member, entry.parking_place(item)
    in_trash = entry.paths.git_dir(item.name)
    if _is_in_trash(in_trash, parked):
        moving.move(in_trash, parked)
    if not exists(parked):
        return

    with layout.repo_lock(member.clone):
        git_dir = _free_name(join(dirname(parked), "worktrees", old_name))
        trashed.prepare_registration(parked, None if item.misplaced else member.path)
        if not item.foreign_files:
            _point(member.path, git_dir)
        for path, below in item.submodules.items():
            folder, own_git_dir = join(member.path, path), join(git_dir, below)
            _point(folder, own_git_dir)
            trashed.set_work_tree(join(parked, below), os.path.relpath(folder, own_git_dir))
        os.makedirs(dirname(git_dir), exist_ok=True)
        os.rename(parked, git_dir)


def _free_name(wanted: str) -> str:
    """Another worktree may have taken the git dir's name meanwhile."""
    numbered = (f"{wanted}-{number}" for number in itertools.count(1))
    return next(path for path in itertools.chain([wanted], numbered) if not lexists(path))


def _point(folder: str, git_dir: str) -> None:
    if files.is_folder(folder) and layout.pointed_git_dir(folder) != git_dir:
        layout.point_to(folder, git_dir)
