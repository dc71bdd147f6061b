"""The folder `<root>/.poly`: each set's record, journal and lock."""

import os
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from os.path import dirname, isdir, join
from typing import Any, NamedTuple

from gitpolytree import files
from gitpolytree.events import Events
from gitpolytree.git import run as git_run
from gitpolytree.git.layout import git_dir
from gitpolytree.model import Record
from gitpolytree.provision.trust import Trust
from gitpolytree.sets import stored

LONGEST_NAME = 200


def folder_of(name: str) -> str:
    return name.replace("/", "--")


def fold(folder: str) -> str:
    """Equal for names that some file system would take for the same."""
    if folder.isascii():
        return folder.lower()
    import unicodedata

    return unicodedata.normalize("NFC", folder).casefold()


def enclosing_root(cwd: str) -> str | None:
    """The root of the set whose folder holds `cwd`."""
    for path in files.ancestors(cwd):
        if path != "/" and isdir(join(dirname(path), ".poly", "sets", os.path.basename(path))):
            return dirname(path)
    return None


class Journal(NamedTuple):
    """A change that has begun. `record` is the set that it is about."""

    operation: str
    record: Record
    details: dict[str, Any]


class Store:
    def __init__(self, root: str) -> None:
        self.root = os.path.realpath(root)

    def path(self, *parts: str) -> str:
        return join(self.root, ".poly", *parts)

    def ensure(self, *parts: str) -> str:
        """One of our folders, made if need be; all are private to the user."""
        for path in (self.path(), self.path(*parts)):
            os.makedirs(path, 0o700, exist_ok=True)
        return self.path(*parts)

    def blank(self, name: str, branch: str) -> Record:
        folder = folder_of(name)
        return Record(name, join(self.root, folder), self.path("sets", folder), branch)

    def folders(self) -> list[str]:
        """Those of recorded sets, and of sets in the middle of a change."""
        recorded = (name for name in files.names_in(self.path("sets")) if name[0] != ".")
        return sorted({*recorded, *self._journalled()})

    def _journalled(self) -> list[str]:
        names = files.names_in(self.path("journal"))
        return [name.removesuffix(".json") for name in names if name[0] != "."]

    def interrupted(self) -> list[str]:
        """The folders of sets whose change was cut short."""
        return [folder for folder in self._journalled() if not self.is_locked(folder)]

    def load(self, folder: str) -> Record | None:
        if len(os.fsencode(folder)) > LONGEST_NAME:
            return None
        record = stored.read(self.path("sets", folder, "record.json"), stored.load_record)
        return record and self.place(record)

    def place(self, record: Record) -> Record:
        """The record with its paths under this root, wherever the root was when it was written."""
        if not record.discovered:
            here = self.blank(record.name, record.branch)
            members = tuple(m._replace(path=join(here.path, m.name)) for m in record.members)
            record = record._replace(path=here.path, state_dir=here.state_dir, members=members)
        boxed, trust = was_boxed(record), self.trust(Events(), granted=False)
        for member in record.members:
            if boxed or trust.is_stranger(member):
                git_run.distrust(member.path)
        return record

    def trust(self, events: Events, granted: bool, remember: bool = True) -> Trust:
        return Trust(self.path("trust"), events, granted, remember)

    def save(self, record: Record) -> None:
        if not record.discovered:
            stored.write(record.state("record.json"), stored.dump_record(record))

    @contextmanager
    def lock(self, name: str, busy: Callable[[], object] = lambda: None) -> Iterator[None]:
        with files.lock(join(self.ensure("locks"), fold(name)), busy, create=True):
            yield

    def is_locked(self, name: str) -> bool:
        try:
            with self.lock(name, files.do_not_wait):
                return False
        except BlockingIOError:
            return True

    def _journal_path(self, folder: str) -> str:
        return self.path("journal", f"{folder}.json")

    def is_changing(self, folder: str) -> bool:
        return os.path.exists(self._journal_path(folder))

    def journal(self, folder: str) -> Journal | None:
        def build(data: dict[str, Any]) -> Journal:
            record = self.place(stored.load_record(data["record"]))
            return Journal(data["operation"], record, data["details"])

        too_long = len(os.fsencode(folder)) > LONGEST_NAME
        return None if too_long else stored.read(self._journal_path(folder), build)

    def begin(self, operation: str, record: Record, **details: Any) -> None:
        data = {"operation": operation, "record": stored.dump_record(record), "details": details}
        stored.write(self._journal_path(record.folder), data)

    def end(self, record: Record) -> None:
        files.discard(self._journal_path(record.folder))


def was_boxed(record: Record) -> bool:
    return isdir(record.state("box"))


def mark_used(record: Record) -> None:
    files.write(record.state("used"), "")


def last_used(record: Record) -> float:
    """When the set was last made, launched, committed in or switched."""
    admins = filter(None, (git_dir(member.path) for member in record.members))
    marks = [join(a, name) for a in admins for name in ("HEAD", "logs/HEAD", "reftable")]
    return max(record.created, *map(files.modified, [record.state("used"), *marks]))
