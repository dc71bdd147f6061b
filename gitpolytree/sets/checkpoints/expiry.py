"""Deleting the checkpoints that are older than poly.trashDays."""

import time

from gitpolytree.git import layout
from gitpolytree.sets.checkpoints import log
from gitpolytree.sets.checkpoints.contents import Contents
from gitpolytree.sets.model import Record

_DAY = 86400


def expire(record: Record, days: int) -> None:
    """No change may be running on the set, since it could need its checkpoint."""
    if not _oldest_has_expired(record, days):
        return
    with log.lock(record):
        for checkpoint in log.listed(record):
            if time.time() - checkpoint.time >= days * _DAY:
                log.delete(record, checkpoint.id)

        for member in record.members:
            if layout.git_dir(member.clone):
                left = (log.snapshot_of(record, member, name) for name in log.ids(record))
                Contents(record, member).keep_only([each for each in left if each])


def _oldest_has_expired(record: Record, days: int) -> bool:
    ids = log.ids(record)
    oldest = log.read(record, ids[-1]) if ids else None
    return oldest is not None and time.time() - oldest.time >= days * _DAY
