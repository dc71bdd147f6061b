"""Taking a checkpoint."""

import os
import time
from contextlib import suppress
from typing import NamedTuple

from gitpolytree import files, parallel
from gitpolytree.errors import PolyError
from gitpolytree.git import head, index, refs, restore, status
from gitpolytree.git.handle import GitError
from gitpolytree.git.status import Changes
from gitpolytree.sets.checkpoints import choosing, comparing, converted, expiry, log
from gitpolytree.sets.checkpoints.choosing import Choice
from gitpolytree.sets.checkpoints.contents import Contents
from gitpolytree.sets.checkpoints.log import Checkpoint, Position
from gitpolytree.sets.checkpoints.snapshot import SavedFile, Snapshot
from gitpolytree.sets.context import Context
from gitpolytree.sets.model import Health, Member, Record


class Saved(NamedTuple):
    """A checkpoint that holds the set as it is now."""

    id: str
    snapshots: dict[str, Snapshot]


def take(ctx: Context, record: Record, reason: str) -> Saved:
    """Take the checkpoint that a plain `undo` returns to. `reason` is the command about to run."""
    if not ctx.store.is_changing(record.key):
        expiry.expire(record, ctx.config.number("trashDays"))
    return _take(ctx, record, reason, becomes_current=True)


def take_aside(ctx: Context, record: Record, reason: str) -> Saved:
    """Take one that only `undo --to` returns to, for a state in the middle of a step."""
    return _take(ctx, record, reason, becomes_current=False)


def add_in_hindsight(record: Record, snapshots: dict[str, Snapshot], reason: str) -> None:
    """Add the checkpoint that should have been taken earlier. The caller holds `log.lock`."""
    for member in record.members:
        if snapshot := snapshots.get(member.name):
            contents = Contents(record, member)
            contents.keep_objects(contents.objects_of(snapshot), snapshot.base_commit or None)
            contents.remember()
    position = log.position(record)
    number = position.highest + 1
    changes = _count_changes(record, None, snapshots)
    checkpoint = Checkpoint(str(number), time.time(), reason, position.current, changes, "")
    log.add(record, checkpoint, snapshots)
    log.set_position(record, Position(checkpoint.id, number, after_undo={}))


def _take(ctx: Context, record: Record, reason: str, *, becomes_current: bool) -> Saved:
    ctx.store.ensure(ctx.store.paths.private)
    with log.lock(record):
        snapshots = look(ctx, record)
        stopped_sync = files.read_text(record.paths.stopped_sync)
        position = log.position(record)

        current = log.read(record, position.current) if position.current else None
        if current and _holds(record, current, snapshots, stopped_sync):
            return Saved(current.id, snapshots)

        number = position.highest + 1
        checkpoint = Checkpoint(
            id=str(number),
            time=time.time(),
            reason=reason,
            previous=position.current,
            changes=_count_changes(record, current, snapshots),
            stopped_sync=stopped_sync,
        )
        log.add(record, checkpoint, snapshots)
        if becomes_current or not current:
            log.set_position(record, Position(checkpoint.id, number, after_undo={}))
        else:
            log.set_position(record, position._replace(highest=number))
        return Saved(checkpoint.id, snapshots)


def _count_changes(
    record: Record, previous: Checkpoint | None, snapshots: dict[str, Snapshot]
) -> int:
    count = 0
    for member in record.members:
        if now := snapshots.get(member.name):
            then = log.snapshot_of(record, member, previous.id) if previous else None
            with suppress(GitError):  # it is only shown, and an old commit may be gone
                paths = comparing.paths_between(record, member, now, then or now.clean_at(now.head))
                count += len(paths if then else paths - set(now.converted))
    return count


def _holds(
    record: Record, checkpoint: Checkpoint, snapshots: dict[str, Snapshot], stopped_sync: str
) -> bool:
    return checkpoint.stopped_sync == stopped_sync and all(
        log.snapshot_of(record, member, checkpoint.id) == snapshots.get(member.name)
        for member in record.members
    )


def look(ctx: Context, record: Record) -> dict[str, Snapshot]:
    """Each working member as it is now, with its content saved. The caller holds `log.lock`."""
    members = [member for member in record.members if member.health() is Health.OK]
    results = parallel.for_each(lambda member: snapshot_of(record, member), members, ctx.jobs)
    return results.require_all()


def snapshot_of(record: Record, member: Member) -> Snapshot:
    contents = Contents(record, member)
    changes = status.every_change(member.git)
    if not changes.head:
        raise PolyError("its branch has no commits", "commit there first, or switch back")

    own_ref = f"refs/heads/{member.branch}"
    known = refs.exactly(member.clone_git, [own_ref, member.default_branch or own_ref])
    entries = contents.read_index()
    saved_files, left_out = _save_files(member, contents, changes, entries)
    looks_clean = set(converted.find(record, member)) - {*saved_files, *left_out, *entries.flagged}
    converted_files = _save_converted(member, contents, looks_clean)

    notes = restore.read_operation(member.git) if head.operation_in(member.path) else {}
    snapshot = Snapshot(
        head=changes.head,
        branch=changes.branch,
        own_branch=member.branch,
        own_tip=known.get(own_ref) if member.branch else None,
        base=member.base,
        base_commit=member.base_commit,
        staged=changes.staged | changes.conflicted,
        intended=changes.intended,
        flagged=_flagged_and_present(member, entries),
        files=dict(sorted((saved_files | converted_files).items())),
        left_out=left_out,
        operation={name: contents.save_bytes(note) for name, note in sorted(notes.items())},
        converted=sorted(converted_files),
    )
    lasting = known.get(member.default_branch) or member.base_commit
    contents.keep_objects(contents.objects_of(snapshot), lasting or None)
    contents.remember()
    return snapshot


def _flagged_and_present(member: Member, entries: index.Index) -> dict[str, index.Flagged]:
    """Without the many that a sparse checkout leaves off the disk."""
    return {
        path: entry
        for path, entry in entries.flagged.items()
        if not entry.skip_worktree or os.path.lexists(os.path.join(member.path, path))
    }


def _save_files(
    member: Member, contents: Contents, changes: Changes, entries: index.Index
) -> tuple[dict[str, SavedFile | None], list[str]]:
    """The files that differ from the index, and the paths that are left out."""
    saved: dict[str, SavedFile | None] = {}
    left_out: list[str] = []

    def save(choice: Choice, *, ignored: bool) -> None:
        saved.update(dict.fromkeys(choice.deleted))
        left_out.extend(choice.left_out)
        for path, found in choice.chosen.items():
            try:
                digest = contents.save_file(os.path.join(member.path, path), found)
            except (FileNotFoundError, PermissionError):  # it has just gone, or is not ours to read
                left_out.append(path)
            else:
                saved[path] = SavedFile(found.st_mode, digest, ignored=ignored)

    changed = {*changes.modified, *changes.conflicted, *index.hidden_edits(member.git, entries)}
    tracked = changed - set(entries.submodules)
    save(choosing.among_work(member.path, tracked, changes.untracked), ignored=False)
    save(choosing.among_ignored(member.path, changes.ignored), ignored=True)
    return saved, sorted(left_out)


def _save_converted(member: Member, contents: Contents, paths: set[str]) -> dict[str, SavedFile]:
    """One that is too large is not listed as left out, since git has most of it."""
    saved = {}
    for path, found in choosing.among_work(member.path, paths, ()).chosen.items():
        with suppress(FileNotFoundError, PermissionError):
            digest = contents.save_file(os.path.join(member.path, path), found)
            saved[path] = SavedFile(found.st_mode, digest, ignored=False)
    return saved
