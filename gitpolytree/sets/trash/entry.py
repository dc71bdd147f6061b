"""Listing, saving and deleting the entries of the trash."""

import os
import time
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from typing import NamedTuple

from gitpolytree import files, locks
from gitpolytree.sets import describe, stored
from gitpolytree.sets.model import Record
from gitpolytree.sets.paths import EntryPaths
from gitpolytree.sets.store import Store
from gitpolytree.sets.stored import Fields, Json, UnreadableError
from gitpolytree.sets.trash.entry_format import dump_entry, load_entry
from gitpolytree.sets.trash.entry_types import ID_LENGTH, Phase, TrashEntry

LARGE_TRASH = 2 * 1024**3  # bytes; from here on, the user is told

_DISCARDED = ".gone-"


class TrashListing(NamedTuple):
    entries: list[TrashEntry]  # newest first
    unreadable: list[UnreadableError]


def blank(store: Store, record: Record, *, whole: bool) -> TrashEntry:
    """An entry with no items yet. Its name is the time, and then the set's key."""
    now = time.time()
    stamp = time.strftime("%Y%m%d-%H%M%S", time.gmtime(now)) + f".{int(now % 1 * 1e6):06}"
    store.ensure(store.paths.trash)
    paths = store.paths.trash_entry(f"{stamp}-{record.key}")
    return TrashEntry(paths, record, members=(), others=(), whole=whole, removed=now)


def save(entry: TrashEntry) -> TrashEntry:
    stored.write(entry.paths.description, dump_entry(entry))
    return entry


def load(store: Store, name: str) -> TrashEntry | None:
    paths = store.paths.trash_entry(name)

    def build(fields: Fields) -> TrashEntry:
        return load_entry(fields, store, paths)

    if entry := stored.read(paths.description, build):
        return entry
    entry = stored.read(paths.description_while_deleting, build)
    return entry._replace(phase=Phase.DELETING) if entry else None


@contextmanager
def locked(store: Store, name: str) -> Iterator[TrashEntry | None]:
    """Hold an entry's lock. Yields the entry as it is now, or None if it has gone."""
    with ExitStack() as held:
        with suppress(FileNotFoundError):
            held.enter_context(locks.hold(store.paths.trash_entry(name).top))
        yield load(store, name)


def names(store: Store, key: str | None = None) -> list[str]:
    """Newest first: those of all entries, or of one set's."""
    found = [name for name in files.names_in(store.paths.trash) if not name.startswith(".")]
    if key is not None:
        found = [name for name in found if name[ID_LENGTH + 1 :] == key]
    return found[::-1]


def in_trash(store: Store, most: int | None = None) -> TrashListing:
    """The entries that are neither on their way in nor on their way back."""
    listing = TrashListing([], [])
    for name in names(store)[:most]:
        try:
            entry = load(store, name)
        except UnreadableError as problem:
            listing.unreadable.append(problem)
            continue
        if entry and entry.phase in (Phase.IN_TRASH, Phase.DELETING):
            listing.entries.append(entry)
    return listing


def as_json(entry: TrashEntry) -> Json:
    repos = {item.name: {"branch": item.checked_out} for item in entry.members}
    return describe.a_set(
        entry.record,
        repos,
        id=entry.id,
        removed=int(entry.removed),
        expired=entry.expired,
        partly_deleted=entry.phase is Phase.DELETING,
    )


def delete(paths: EntryPaths) -> None:
    """Delete an entry for good. Until all of it has gone, it is listed as partly deleted."""
    if os.path.exists(paths.description):
        # Unlike writing the new phase, renaming works on a full disk.
        os.rename(paths.description, paths.description_while_deleting)

    failures = []
    for name in files.names_in(paths.top):
        part = os.path.join(paths.top, name)
        if part == paths.description_while_deleting:
            continue
        try:
            files.remove_tree(part)
        except OSError as failure:
            failures.append(failure)
    if failures:
        raise failures[0]
    discard(paths)


def discard(paths: EntryPaths) -> None:
    """Take an entry that holds nothing of the user's out of sight in one step, then delete it."""
    if not os.path.isdir(paths.top):
        return
    hidden = os.path.join(os.path.dirname(paths.top), _DISCARDED + os.urandom(6).hex())
    os.rename(paths.top, hidden)
    with suppress(FileNotFoundError):  # the sweeper may be clearing it too
        files.remove_tree(hidden)


def clear_discarded(store: Store) -> None:
    """Delete what a crash in `discard` left."""
    for name in files.names_in(store.paths.trash):
        if name.startswith(_DISCARDED):
            with suppress(OSError):
                files.remove_tree(os.path.join(store.paths.trash, name))


def known_size(store: Store) -> int:
    """The bytes in the entries that the sweeper has measured."""
    sizes = (files.read_text(store.paths.trash_entry(name).size) for name in names(store))
    return sum(int(size) for size in sizes if size.isdecimal())
