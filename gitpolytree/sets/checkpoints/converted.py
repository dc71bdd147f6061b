"""Tracked files that git calls clean, but could not write again as they are.

A clean filter may strip a notebook's output, and line endings may be converted. Checkpoints save
such files, and a sync, which has git write them anew, gets their bytes back from there.
"""

import filecmp
import os
import shutil
from contextlib import suppress

from gitpolytree.git import conversions, index, layout, restore, status, trees
from gitpolytree.sets import stored
from gitpolytree.sets.checkpoints import log
from gitpolytree.sets.checkpoints.contents import Contents, signature
from gitpolytree.sets.checkpoints.snapshot import Snapshot
from gitpolytree.sets.model import Member, Record


def find(record: Record, member: Member) -> list[str]:
    """The answer is remembered until the index is written again."""
    index_file = os.path.join(layout.require_git_dir(member.path), "index")
    if member.reference or not os.path.exists(index_file):
        return []
    folder = record.paths.member(member.name).checkpoints
    answer_file, plain_file = f"{folder}/converted.json", f"{folder}/as-checked-out.json"

    present_index = signature(os.stat(index_file))
    known_index, known = stored.read_cache(
        answer_file, lambda fields: (fields.optional("index", str), fields.list_of("paths", str))
    )
    if known_index == present_index:
        return known

    found = conversions.find(member.git)
    paths = found.filtered + _unlike_a_checkout(member, found.doubtful, plain_file)
    stored.write(answer_file, {"index": present_index, "paths": paths}, durable=False)
    return paths


def _unlike_a_checkout(member: Member, blobs: dict[str, str], cache_file: str) -> list[str]:
    """With core.autocrlf every text file is a candidate, so each is only compared once."""
    if not blobs:
        return []
    marks = {}
    for path, blob in blobs.items():
        with suppress(OSError):
            marks[path] = f"{signature(os.lstat(f'{member.path}/{path}'))} {blob}"
    known = set(stored.read_cache(cache_file, lambda fields: fields.list_of("files", str)))
    new = [path for path, mark in marks.items() if mark not in known]
    unlike = set(new) - set(conversions.as_checked_out(member.git, new))
    plain = [mark for path, mark in marks.items() if path not in unlike]
    stored.write(cache_file, {"files": plain}, durable=False)
    return sorted(unlike)


def give_back(record: Record, member: Member, before: str) -> None:
    """After git has been at work in a member that was at `before`, write such files as they were.

    One whose content in git has changed stays as git wrote it, and so does one edited since.
    """
    then = _last_snapshot_at(record, member, before)
    if not then or not then.converted:
        return
    git, contents = member.git.without_hooks(), Contents(record, member)
    changes = status.changes(git)
    changed = {*trees.changes(git, before, changes.head or before), *changes.tracked}

    stripped = {}
    for path in set(then.converted) - changed:
        saved, full = then.files.get(path), os.path.join(member.path, path)
        if not saved or os.path.islink(full) or not os.path.isfile(full):
            continue
        if not filecmp.cmp(full, contents.file_of(saved.digest), shallow=False):
            stripped[path] = saved.digest

    written = conversions.as_checked_out(git, list(stripped))
    for path in written:
        # In place, because a draft would show up as an untracked file.
        shutil.copyfile(contents.file_of(stripped[path]), os.path.join(member.path, path))
    if written:
        restore.forget_sizes(git, written)
        index.refresh(git)


def _last_snapshot_at(record: Record, member: Member, commit: str) -> Snapshot | None:
    """Those taken aside are passed over, as git may have been at work before them."""
    for checkpoint in log.back_from(record, log.position(record).current):
        snapshot = log.snapshot_of(record, member, checkpoint.id)
        if snapshot and snapshot.head == commit and not snapshot.operation:
            return snapshot
    return None
