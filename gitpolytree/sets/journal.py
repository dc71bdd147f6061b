"""The journal: what a change is about to do to a set, written before its first effect.

If the file is still there when the set's lock is free, the change was cut short, and
`access.changing` finishes or undoes it.
"""

import os
from typing import NamedTuple

from gitpolytree import files
from gitpolytree.sets import stored
from gitpolytree.sets.model import Record
from gitpolytree.sets.paths import LONGEST_NAME
from gitpolytree.sets.record_format import dump_record
from gitpolytree.sets.store import Store
from gitpolytree.sets.stored import Fields, Json, UnreadableError, expect


class PlannedMember(NamedTuple):
    """What is needed to undo the making of one member."""

    name: str
    commits: list[str]  # where we may have put its branch; the last is the final one
    new_branch: bool
    reference_commit: str | None  # where it was, if it is a reference that becomes writable


class Creating(NamedTuple):
    record: Record  # as it is to be
    before: Record | None
    planned: list[PlannedMember]
    mark: str | None = None  # borne by its filters, hooks and installs; see marked_processes.py


class Renaming(NamedTuple):
    record: Record  # as it is to be
    old_branches: dict[str, str]  # by member


class Removing(NamedTuple):
    record: Record
    entry: str  # the name of the trash entry


class Restoring(NamedTuple):
    record: Record
    entry: str


class Syncing(NamedTuple):
    """Git is rebasing or merging. The set's sync file says what each member is to do."""

    record: Record
    checkpoint: str  # taken just before
    members: list[str]


class Returning(NamedTuple):
    """Members are going back to an earlier state, for `undo` or `sync --abort`."""

    record: Record
    checkpoint: str  # taken just before
    paths: dict[str, list[str]]  # the files that may change, by member
    heads: dict[str, str]  # the commit that each member is going to


class Taking(NamedTuple):
    """The set is proved to hold work from its clones, which are now being cleaned."""

    record: Record


Journal = Creating | Taking | Renaming | Removing | Restoring | Syncing | Returning


def _dump(journal: Journal) -> tuple[str, Json]:
    match journal:
        case Creating():
            before = dump_record(journal.before) if journal.before else None
            rows = [
                [each.name, each.commits, each.new_branch, each.reference_commit]
                for each in journal.planned
            ]
            return "create", {"before": before, "making": rows, "mark": journal.mark}
        case Taking():
            return "take", {}
        case Renaming():
            return "rename", {"old": journal.old_branches}
        case Removing():
            return "remove", {"entry": journal.entry}
        case Restoring():
            return "restore", {"entry": journal.entry}
        case Syncing():
            return "sync", {"checkpoint": journal.checkpoint, "members": journal.members}
        case Returning():
            details = {"paths": journal.paths, "heads": journal.heads}
            return "return", {"checkpoint": journal.checkpoint, **details}


def _load_planned(row: list[object]) -> PlannedMember:
    name, commits, new_branch, reference_commit = row
    return PlannedMember(
        name=expect(name, str, "name"),
        commits=[expect(commit, str, "commits") for commit in expect(commits, list, "commits")],
        new_branch=expect(new_branch, bool, "new_branch"),
        reference_commit=None if reference_commit is None else expect(reference_commit, str, "at"),
    )


def _load(store: Store, fields: Fields) -> Journal:
    record = store.parse_record(fields.child("record"))
    details = fields.child("details")
    match operation := fields.get("operation", str):
        case "create":
            has_before = details.optional("before", dict) is not None
            before = store.parse_record(details.child("before")) if has_before else None
            planned = [_load_planned(row) for row in details.list_of("making", list)]
            return Creating(record, before, planned, details.optional("mark", str))
        case "take":
            return Taking(record)
        case "rename":
            return Renaming(record, details.dict_of("old", str))
        case "remove":
            return Removing(record, details.get("entry", str))
        case "restore":
            return Restoring(record, details.get("entry", str))
        case "sync":
            return Syncing(record, details.get("checkpoint", str), details.list_of("members", str))
        case "return":
            heads = details.dict_of("heads", str)
            paths = {name: details.child("paths").list_of(name, str) for name in heads}
            return Returning(record, details.get("checkpoint", str), paths, heads)
    message = f"'{record.name}' is in an unknown kind of change, '{operation}'"
    raise UnreadableError(message, "upgrade git-polytree")


def begin(store: Store, journal: Journal) -> None:
    operation, details = _dump(journal)
    data = {"operation": operation, "record": dump_record(journal.record), "details": details}
    stored.write(store.paths.journal(journal.record.key), data)


def end(store: Store, record: Record) -> None:
    files.discard(store.paths.journal(record.key))


def read(store: Store, key: str) -> Journal | None:
    if len(os.fsencode(key)) > LONGEST_NAME:
        return None
    return stored.read(store.paths.journal(key), lambda fields: _load(store, fields))
