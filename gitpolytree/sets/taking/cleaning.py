"""The second half of a take: cleaning the clones. It can be repeated from any point.

Only what is still as it was read is changed, so nothing that was written since is lost.
"""

import os

from gitpolytree import files, text
from gitpolytree.git import branches, head, layout, staging, status, worktrees
from gitpolytree.sets import generated
from gitpolytree.sets.checkpoints import log, restoring, saving
from gitpolytree.sets.checkpoints.snapshot import Snapshot
from gitpolytree.sets.context import Context
from gitpolytree.sets.model import Member, Record
from gitpolytree.sets.taking import copying
from gitpolytree.sets.taking import source as sources
from gitpolytree.sets.taking.source import NO_FILE, Reading


def finish(ctx: Context, record: Record) -> None:
    """The caller holds the set's lock, and has begun the journal of a take."""
    ctx.store.save(record)
    generated.write_workspace(record)
    for member in record.writable:
        if reading := sources.read(record, member):
            _clean(ctx, record, member, reading)
            if not log.listed(record):  # then it only has copies from the clone, with its secrets
                files.remove_tree(record.paths.member(member.name).checkpoints)
            files.discard(record.paths.member(member.name).taking)


def recover(ctx: Context, record: Record) -> str:
    finish(ctx, record)
    return "finished an interrupted take; the work is in the set"


def _clean(ctx: Context, record: Record, member: Member, reading: Reading) -> None:
    if not layout.git_dir(member.clone):
        return
    if not sources.is_held_by(member, reading):
        _warn_left_alone(ctx, member, "the set no longer has the same work")
        return

    source = reading.source
    clone = member._replace(path=member.clone, branch=source.default_branch)
    now = saving.snapshot_of(record, clone)
    if not _is_as_read(clone, now, reading):
        _warn_left_alone(ctx, member, "git was used there after its work was copied")
        return

    # A file that is missing was deleted by an earlier try, and has nothing left to lose.
    unchanged = [
        path
        for path, as_read in reading.fingerprints.items()
        if sources.fingerprint(clone.path, path) in (as_read, NO_FILE)
    ]
    # The member has each of these files, even those that are too large for a snapshot.
    now = now._replace(left_out=[])
    restoring.go_to(record, clone, now, now.clean_at(source.final_commit), unchanged)
    if not source.default_tip and member.remote:
        branches.set_upstream(clone.git, source.default_branch, member.remote)
    if reading.ignored:
        _move_no_longer_ignored(member, reading)
    _name_leftovers(ctx, member)


def _move_no_longer_ignored(member: Member, reading: Reading) -> None:
    """Files that only the taken .gitignore hid follow it, so that they cannot be committed here."""
    was_ignored = set(reading.ignored)
    changes = status.every_change(member.clone_git)
    for path in sources.uncommitted(member.clone, changes).moving:
        if path in reading.fingerprints or was_ignored.isdisjoint(files.ancestors(path)):
            continue
        if not os.path.lexists(os.path.join(member.path, path)):
            copying.copy_file(member, path)
            copying.write_to_disk(member, [path])
        if sources.fingerprint(member.path, path) == sources.fingerprint(member.clone, path):
            files.discard(os.path.join(member.clone, path))


def _is_as_read(clone: Member, now: Snapshot, reading: Reading) -> bool:
    """Whether HEAD and the index are as they were read, or as an earlier try has left them."""
    source = reading.source
    if head.operation_in(clone.path):
        return False
    if now.own_tip not in (source.default_tip, source.final_commit):
        return False
    if now.branch != source.default_branch:
        has_moved = (now.branch, now.head) != (source.branch, source.head)
        if has_moved or worktrees.holder(clone.git, source.default_branch):
            return False
    if staging.fingerprint(clone.git, source.head) == reading.index_fingerprint:
        return True
    return staging.holds_exactly(clone.git, source.final_commit)


def _warn_left_alone(ctx: Context, member: Member, reason: str) -> None:
    look = text.git_command(member.clone, "status")
    ctx.events.warn(f"{member.name}: the clone was not cleaned, because {reason}; see: {look}")


def _name_leftovers(ctx: Context, member: Member) -> None:
    changes = status.changes(member.clone_git)
    if changes.dirty:
        names = text.listing([*changes.tracked, *changes.untracked])
        ctx.events.warn(f"{member.name}: the clone {files.shorten(member.clone)} still has {names}")
