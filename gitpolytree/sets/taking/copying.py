"""The first half of a take: copying a clone's work into a new member. The clone is only read."""

import os

from gitpolytree import files
from gitpolytree.errors import RefusedError
from gitpolytree.git import index, restore, staging, status, trees
from gitpolytree.sets.checkpoints import restoring, saving
from gitpolytree.sets.checkpoints.snapshot import Snapshot
from gitpolytree.sets.model import Member, Record
from gitpolytree.sets.taking import source as sources
from gitpolytree.sets.taking.source import NO_FILE, Reading, Source


def copy(record: Record, member: Member, source: Source) -> None:
    """Returns only if the member is proved to hold the work."""
    clone = member._replace(path=member.clone)
    changes = status.every_change(clone.git)
    if (changes.head, changes.branch) != (source.head, source.branch):
        raise _changed_meanwhile()

    uncommitted = sources.uncommitted(clone.path, changes).moving
    committed = trees.changes(clone.git, source.final_commit, source.head)
    paths = sorted({*uncommitted, *committed})
    fingerprints = {path: sources.fingerprint(clone.path, path) for path in paths}
    ignored = []
    if any(os.path.basename(path) == ".gitignore" for path in paths):
        ignored = [path.rstrip("/") for path in changes.ignored]
    reading = Reading(source, staging.fingerprint(clone.git, source.head), fingerprints, ignored)
    sources.save(record, member, reading)

    work = saving.snapshot_of(record, clone)
    now = saving.snapshot_of(record, member)
    target = now._replace(staged=work.staged, intended=[], files=work.files, left_out=[])
    restoring.go_to(record, member, now._replace(left_out=[]), target, uncommitted)
    _copy_the_rest(member, reading, work)

    deleted = [path for path in uncommitted if fingerprints[path] == NO_FILE]
    all_gone = all(sources.fingerprint(member.path, path) == NO_FILE for path in deleted)
    if not all_gone or not sources.is_held_by(member, reading):
        raise _changed_meanwhile()
    write_to_disk(member, uncommitted)


def _changed_meanwhile() -> RefusedError:
    return RefusedError(
        "the copy does not match the clone, which may have changed while it was read",
        "stop whatever is writing there, then try again",
    )


def _copy_the_rest(member: Member, reading: Reading, work: Snapshot) -> None:
    """Copy what a snapshot does not hold.

    That is a file which is too large for one, and bytes that git's filters hide from it, such as
    line endings or a notebook's output.
    """
    copied = set()
    for path, wanted in reading.fingerprints.items():
        if wanted not in (NO_FILE, sources.fingerprint(member.path, path)):
            copy_file(member, path)
            copied.add(path)

    git = member.git.without_hooks()
    if copied:
        restore.forget_sizes(git, copied)
        index.refresh(git)
    restore.announce(git, work.intended)


def copy_file(member: Member, path: str) -> None:
    """From the clone to the member, unless a link there would lead it somewhere else."""
    original, target = os.path.join(member.clone, path), os.path.join(member.path, path)
    if not files.stays_within(os.path.dirname(target), member.path):
        return
    os.makedirs(os.path.dirname(target), exist_ok=True)
    if os.path.islink(original):
        files.discard(target)
        os.symlink(os.readlink(original), target)
    else:
        files.copy_file(original, target)


def write_to_disk(member: Member, paths: list[str]) -> None:
    """These are about to be the only copies, so they have to survive a power cut."""
    for path in paths:
        full = os.path.join(member.path, path)
        if os.path.isfile(full) and not os.path.islink(full):
            with open(full, "rb") as file:
                os.fsync(file.fileno())
