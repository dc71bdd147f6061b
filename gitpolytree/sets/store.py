"""The records and locks of the sets under one root."""

import os
from collections.abc import Callable
from contextlib import AbstractContextManager

from gitpolytree import files, locks
from gitpolytree.events import Events
from gitpolytree.git import layout
from gitpolytree.sets import stored
from gitpolytree.sets.model import Record
from gitpolytree.sets.paths import LONGEST_NAME, RootPaths
from gitpolytree.sets.record_format import dump_record, load_record
from gitpolytree.sets.stored import Fields
from gitpolytree.sets.trust import Trust


class Store:
    """A set is known here by its key, which is the name of its folder."""

    def __init__(self, root: str) -> None:
        self.root = os.path.realpath(root)
        self.paths = RootPaths(self.root)

    def ensure(self, folder: str) -> str:
        """Make one of our folders if need be. They are private to the user."""
        for path in (self.paths.private, folder):
            os.makedirs(path, 0o700, exist_ok=True)
        return folder

    def blank(self, name: str, branch: str) -> Record:
        """The record of a set that has no members yet."""
        return Record(name, self.paths.recorded(name), branch)

    def set_keys(self) -> list[str]:
        """Those of recorded sets, and of sets in the middle of a change."""
        return sorted({*_visible_names(self.paths.sets), *self._journalled()})

    def _journalled(self) -> list[str]:
        return [name.removesuffix(".json") for name in _visible_names(self.paths.journals)]

    def is_changing(self, key: str) -> bool:
        """Whether a change to the set is running, or was cut short."""
        return os.path.exists(self.paths.journal(key))

    def interrupted(self) -> list[str]:
        """The keys of the sets whose change was cut short."""
        return [key for key in self._journalled() if not self.is_locked(key)]

    def load(self, key: str) -> Record | None:
        if len(os.fsencode(key)) > LONGEST_NAME:
            return None
        return stored.read(self.paths.recorded(key).record, self.parse_record)

    def parse_record(self, fields: Fields) -> Record:
        return self.with_trust(load_record(fields, self.paths))

    def with_trust(self, record: Record) -> Record:
        """Mark the members whose files a sandbox or a stranger may have written."""
        trust = Trust(self.paths.trust, Events())
        sandboxed = record.was_sandboxed
        members = [
            member._replace(untrusted=sandboxed or trust.is_stranger(member))
            for member in record.members
        ]
        return record._replace(members=tuple(members))

    def save(self, record: Record) -> None:
        self.ensure(self.paths.private)
        stored.write(record.paths.record, dump_record(record))

    def lock(
        self, key: str, on_wait: Callable[[], object] = lambda: None
    ) -> AbstractContextManager[None]:
        self.ensure(self.paths.locks)
        return locks.hold(self.paths.lock(key), create=True, on_wait=on_wait)

    def lock_if_free(self, key: str) -> AbstractContextManager[bool]:
        self.ensure(self.paths.locks)
        return locks.hold_if_free(self.paths.lock(key), create=True)

    def is_locked(self, key: str) -> bool:
        with self.lock_if_free(key) as was_free:
            return not was_free


def _visible_names(folder: str) -> list[str]:
    """Without the drafts that a crash may have left."""
    return [name for name in files.names_in(folder) if not name.startswith(".")]


def mark_used(record: Record) -> None:
    files.write(record.paths.last_used, "")


def last_used(record: Record) -> float:
    """When the set was last made, launched, committed in or switched."""
    marks = [record.paths.last_used]
    for member in record.members:
        if git_dir := layout.git_dir(member.path):
            marks += [f"{git_dir}/HEAD", f"{git_dir}/logs/HEAD", f"{git_dir}/reftable"]
    return max(record.created, *(files.modified(mark) for mark in marks))
