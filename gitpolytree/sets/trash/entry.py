"""One removal, as it lies in the trash.

entry.json       what was removed, and from where
files/<repo>     the worktree
git/<repo>       git's folder for it: HEAD, index, reflog, submodules, unfinished operations
objects/<repo>   a pack of the objects that the default branch does not hold
members/<repo>   our own state for the member
folder, state    for a whole set: the rest of its folder, and of our state
"""

import os
import time
from contextlib import suppress
from os.path import join
from typing import Any, NamedTuple

from gitpolytree import files
from gitpolytree.model import Member, Record
from gitpolytree.sets import stored
from gitpolytree.sets.store import Store

_ID_LENGTH = len("20270102-070600.000000")


class Rebuild(NamedTuple):
    """Tracked files that were taken out, because a checkout gives the same bytes and modes."""

    submodule: str  # empty for the member itself
    commit: str
    paths: list[str]  # files, or whole folders
    umask: int
    options: list[str]  # the `git -c` settings that shaped them


class Item(NamedTuple):
    member: Member
    admin: str | None = None  # where git kept the worktree's folder
    head: str | None = None
    branches: tuple[tuple[str, str], ...] = ()  # name and tip
    checked_out: str | None = None
    delete_branch: bool = False
    branch_config: tuple[tuple[str, str], ...] = ()
    excludes: tuple[str, ...] = ()
    submodules: tuple[tuple[str, str], ...] = ()  # path, and git folder below `admin`
    staged: bool = False
    rebuild: tuple[Rebuild, ...] = ()
    copies: tuple[str, ...] = ()  # expired files that were equal to the clone's

    @property
    def name(self) -> str:
        return self.member.name


class Entry(NamedTuple):
    path: str
    record: Record
    items: tuple[Item, ...]
    whole: bool
    removed: float
    phase: str = "leaving"  # leaving, stowed or returning
    half_made: bool = False
    expired: bool = False

    @property
    def name(self) -> str:
        return os.path.basename(self.path)

    @property
    def id(self) -> str:
        """The time of the removal, with which the entry's name begins."""
        return self.name[:_ID_LENGTH]

    def part(self, kind: str, item: Item, *below: str) -> str:
        return join(self.path, kind, item.name, *below)

    def with_item(self, item: Item) -> "Entry":
        return self._replace(items=tuple(item if i.name == item.name else i for i in self.items))


def begin(store: Store, record: Record, items: list[Item], whole: bool) -> Entry:
    now = time.time()
    stamp = time.strftime("%Y%m%d-%H%M%S", time.gmtime(now)) + f".{int(now % 1 * 1e6):06}"
    return Entry(
        join(store.ensure("trash"), f"{stamp}-{record.folder}"), record, (*items,), whole, now
    )


def save(entry: Entry) -> Entry:
    items = [
        item._asdict()
        | {"member": item.member._asdict(), "rebuild": [r._asdict() for r in item.rebuild]}
        for item in entry.items
    ]
    data = entry._asdict() | {"record": stored.dump_record(entry.record), "items": items}
    del data["path"]
    stored.write(join(entry.path, "entry.json"), data)
    return entry


def load(store: Store, name: str) -> Entry | None:
    def build(data: dict[str, Any]) -> Entry:
        record = store.place(stored.load_record(data["record"]))
        items = []
        for raw in data["items"]:
            member = stored.load_member(raw["member"])
            member = member._replace(path=(record.member(member.name) or member).path)
            rebuild = tuple(Rebuild(**step) for step in raw["rebuild"])
            items.append(Item(**raw | {"member": member, "rebuild": rebuild}))
        data.update(path=store.path("trash", name), record=record, items=(*items,))
        return Entry(**data)

    return stored.read(store.path("trash", name, "entry.json"), build)


def names(store: Store, folder: str | None = None) -> list[str]:
    """Newest first: all, or one set's."""
    found = (name for name in reversed(files.names_in(store.path("trash"))) if name[0] != ".")
    return [name for name in found if folder in (None, name[_ID_LENGTH + 1 :])]


def stowed(
    store: Store, most: int | None = None
) -> tuple[list[Entry], list[stored.UnreadableError]]:
    entries, problems = [], []
    for name in names(store)[:most]:
        try:
            entry = load(store, name)
        except stored.UnreadableError as problem:
            problems.append(problem)
            continue
        if entry and entry.phase == "stowed":
            entries.append(entry)
    return entries, problems


def delete(path: str) -> None:
    """Out of sight first, so that half a deletion is never taken for an entry."""
    if os.path.isdir(path):
        gone = join(os.path.dirname(path), f".gone-{os.urandom(6).hex()}")
        os.rename(path, gone)
        with suppress(FileNotFoundError):  # the sweeper clears these too
            files.remove_tree(gone)


def known_size(store: Store) -> int:
    """Of the entries that the sweeper has measured."""
    sizes = (files.read_text(store.path("trash", name, "size")) for name in names(store))
    return sum(int(size) for size in sizes if size.isdecimal())
