"""A set's list of checkpoints, and its place among them.

Each checkpoint names the one before it. After an `undo`, the next one follows the checkpoint
that was returned to, so that a later `undo` goes further back and not to what was taken back.
"""

import os
from collections.abc import Iterator
from contextlib import AbstractContextManager
from typing import NamedTuple

from gitpolytree import files, locks
from gitpolytree.errors import NotFoundError
from gitpolytree.sets import stored
from gitpolytree.sets.checkpoints import snapshot
from gitpolytree.sets.checkpoints.snapshot import Snapshot
from gitpolytree.sets.model import Member, Record
from gitpolytree.sets.stored import Fields


class Checkpoint(NamedTuple):
    id: str  # a number that counts up
    time: float
    reason: str  # the command that it was taken before
    previous: str | None
    changes: int  # how many files differ from the previous one
    stopped_sync: str  # the content of the set's sync file, if it had one


class Position(NamedTuple):
    current: str | None  # the checkpoint last taken or returned to
    highest: int  # ids are never used twice
    after_undo: dict[str, str]  # each member's fingerprint, if the last step was an undo


def lock(record: Record) -> AbstractContextManager[None]:
    """A launch takes a checkpoint without the set's own lock."""
    os.makedirs(record.paths.checkpoints, exist_ok=True)
    return locks.hold(record.paths.checkpoints)


def _file(folder: str, name: str) -> str:
    return os.path.join(folder, f"{name}.json")


def _ids_in(folder: str) -> list[str]:
    """Newest first."""
    names = (name.removesuffix(".json") for name in files.names_in(folder))
    return sorted((name for name in names if name.isdecimal()), key=int, reverse=True)


def ids(record: Record) -> list[str]:
    return _ids_in(record.paths.checkpoints)


def read(record: Record, checkpoint_id: str) -> Checkpoint | None:
    def build(fields: Fields) -> Checkpoint:
        return Checkpoint(
            id=checkpoint_id,
            time=fields.time("time"),
            reason=fields.get("reason", str),
            previous=fields.optional("previous", str),
            changes=fields.get("changes", int),
            stopped_sync=fields.get("stopped_sync", str),
        )

    if not checkpoint_id.isdecimal() or len(checkpoint_id) > 20:
        return None
    return stored.read(_file(record.paths.checkpoints, checkpoint_id), build)


def require(record: Record, checkpoint_id: str) -> Checkpoint:
    found = read(record, checkpoint_id)
    if not found:
        message = f"'{record.name}' has no checkpoint '{checkpoint_id}'"
        raise NotFoundError(message, "`git poly undo --list` shows them")
    return found


def listed(record: Record) -> list[Checkpoint]:
    """Newest first."""
    found = (read(record, checkpoint_id) for checkpoint_id in ids(record))
    return [checkpoint for checkpoint in found if checkpoint]


def back_from(record: Record, checkpoint_id: str | None) -> Iterator[Checkpoint]:
    """That checkpoint, then each one before it."""
    while checkpoint_id and (checkpoint := read(record, checkpoint_id)):
        yield checkpoint
        checkpoint_id = checkpoint.previous


def add(record: Record, checkpoint: Checkpoint, snapshots: dict[str, Snapshot]) -> None:
    """The checkpoint's own file is written last, so that it is never there without the rest."""
    for name, each in snapshots.items():
        folder = record.paths.member(name).checkpoints
        stored.write(_file(folder, checkpoint.id), snapshot.dump(each), durable=False)
    data = {
        "time": checkpoint.time,
        "reason": checkpoint.reason,
        "previous": checkpoint.previous,
        "changes": checkpoint.changes,
        "stopped_sync": checkpoint.stopped_sync,
    }
    stored.write(_file(record.paths.checkpoints, checkpoint.id), data)


def snapshot_of(record: Record, member: Member, checkpoint_id: str) -> Snapshot | None:
    """None if the member was not in the set then."""
    folder = record.paths.member(member.name).checkpoints
    return stored.read(_file(folder, checkpoint_id), snapshot.load)


def delete(record: Record, checkpoint_id: str) -> None:
    files.discard(_file(record.paths.checkpoints, checkpoint_id))
    for member in record.members:
        files.discard(_file(record.paths.member(member.name).checkpoints, checkpoint_id))


def position(record: Record) -> Position:
    def build(fields: Fields) -> Position:
        newest = next(iter(ids(record)), None)
        return Position(
            current=fields.optional("current", str) or newest,
            highest=max(fields.optional("highest", int) or 0, int(newest or 0)),
            after_undo=fields.dict_of("after_undo", str),
        )

    return stored.read_cache(_file(record.paths.checkpoints, "position"), build)


def set_position(record: Record, new: Position) -> None:
    data = {"current": new.current, "highest": new.highest, "after_undo": new.after_undo}
    stored.write(_file(record.paths.checkpoints, "position"), data, durable=False)
