"""Taking back a `new` or an `add` that failed or was cut short. The caller holds the set's lock."""

import os
from collections.abc import Sequence
from contextlib import suppress

from gitpolytree import files, text
from gitpolytree.errors import RefusedError
from gitpolytree.git import (
    branches,
    checkout,
    head,
    layout,
    objects,
    push_guard,
    refs,
    status,
    worktrees,
)
from gitpolytree.sets import generated, marked_processes, readonly
from gitpolytree.sets.context import Context
from gitpolytree.sets.journal import Creating, PlannedMember
from gitpolytree.sets.model import Health, Member, Record
from gitpolytree.sets.store import Store
from gitpolytree.sets.trash import recovery as trash_recovery
from gitpolytree.sets.trash import take_out

_PATIENCE_SECONDS = 1


def end_processes(mark: str) -> None:
    """Filters, hooks and installs can outlive what started them, and would go on writing."""
    marked_processes.end([mark], _PATIENCE_SECONDS)


def undo_member(ctx: Context, record: Record, member: Member, planned: PlannedMember) -> None:
    """Take back what was made for one member, and nothing that anyone else has added."""
    if planned.reference_commit:
        if head.current_branch(member.path):
            checkout.detach(member.git, planned.reference_commit)
        readonly.protect(member.path)
    else:
        files.remove_tree(member.path)
        worktrees.unregister(member.clone_git, member.path)
        files.remove_tree(record.paths.member(member.name).state)
        take_out.drop_excludes(ctx, member)
    if planned.new_branch and member.branch:
        _delete_branch(member, member.branch, planned.commits)
    push_guard.update(member.clone_git)


def _delete_branch(member: Member, branch: str, our_commits: Sequence[str]) -> None:
    tip = refs.branch_tip(member.clone_git, branch)
    if not tip:
        return
    if tip not in our_commits or not branches.delete(member.clone_git, branch, tip):
        raise RefusedError(f"the branch '{branch}' was kept: it has new commits, or is in use")


def forget_set(store: Store, record: Record) -> None:
    """Remove what is left of a set that ends up with no members."""
    files.discard(record.paths.record)
    files.remove_tree(record.paths.state)
    files.remove_tree(record.paths.generated)
    with suppress(OSError):  # someone may have put a file of their own there
        os.rmdir(record.paths.folder)
    generated.unhide(store, record)


def recover(ctx: Context, journal: Creating) -> str:
    """Undo a creation that a crash cut short, and say what was done."""
    record, before = journal.record, journal.before
    if record != before and ctx.store.load(record.key) == record:
        return "finished an interrupted creation"
    if journal.mark:
        end_processes(journal.mark)
    # An earlier recovery may itself have been cut short, on its way to the trash.
    trash_recovery.put_back_unfinished(ctx, record.key)

    plans = {planned.name: planned for planned in journal.planned}
    members = [member for member in record.members if member.name in plans]
    kept = [member for member in members if _has_work(record, member, plans[member.name])]
    undone = [member for member in members if member not in kept]
    is_whole_set = not before and not kept

    # Someone may have written in a half-made worktree, so it goes by way of the trash.
    half_made = [member for member in undone if _is_half_made(member, plans[member.name])]
    saved_in = None
    if half_made:
        saved_in = trash_recovery.trash_half_made(ctx, record, half_made, whole=is_whole_set)
    for member in undone:
        if layout.git_dir(member.clone):
            with suppress(RefusedError):
                undo_member(ctx, record, member, plans[member.name])

    if is_whole_set:
        forget_set(ctx.store, record)
    else:
        ctx.store.save((before or record._replace(members=())).with_members(*kept))

    outcome = "undid an interrupted creation"
    if kept:
        names = text.listing(member.name for member in kept)
        outcome += f", but kept {names} with the work done there"
    if saved_in:
        outcome += f"; files that git does not have are in {saved_in}"
    return outcome


def _is_half_made(member: Member, planned: PlannedMember) -> bool:
    if planned.reference_commit:  # it was there before
        return False
    return any(name != ".git" for name in files.names_in(member.path))


def _has_work(record: Record, member: Member, planned: PlannedMember) -> bool:
    """Whether the checkout ended, and someone has worked in it since."""
    if member.health() is not Health.OK:
        return False
    index_file = os.path.join(layout.require_git_dir(member.path), "index")
    if not os.path.exists(index_file) or os.path.exists(f"{index_file}.lock"):
        return False

    changes = status.changes(member.git)
    if planned.reference_commit:
        return changes.branch == member.branch
    if changes.head not in planned.commits:
        return True
    if os.path.exists(record.paths.member(member.name).taking):
        return False  # its changes are a part of what the clone still has
    if changes.head != planned.commits[-1] or not changes.dirty:
        return False
    # Missing files are as likely our own doing, from an undo that was cut short.
    if not all(os.path.lexists(os.path.join(member.path, path)) for path in changes.modified):
        return False
    if changes._replace(modified=[]).dirty:
        return True
    return not all(_is_as_committed(member, path) for path in changes.modified)


def _is_as_committed(member: Member, path: str) -> bool:
    """A file whose line ends go against its attributes is shown as modified from the start."""
    committed = refs.object_of(member.git, f"HEAD:{path}")
    return objects.is_file_exactly(os.path.join(member.path, path), committed)
