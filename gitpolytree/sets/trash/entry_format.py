"""How a trash entry is stored. The names on disk are fixed, and a new field is optional."""

import os

from gitpolytree import files
from gitpolytree.git import refs
from gitpolytree.sets.model import Member
from gitpolytree.sets.paths import EntryPaths
from gitpolytree.sets.record_format import dump_member, dump_record, load_member
from gitpolytree.sets.store import Store
from gitpolytree.sets.stored import Fields, Json
from gitpolytree.sets.trash.entry_types import Phase, Rebuild, TrashedWorktree, TrashEntry


def dump_entry(entry: TrashEntry) -> Json:
    return {
        "record": dump_record(entry.record),
        "items": [_dump_item(item) for item in entry.members],
        "others": [_dump_item(item) for item in entry.others],
        "whole": entry.whole,
        "removed": entry.removed,
        "phase": entry.phase,
        "half_made": entry.half_made,
        "expired": entry.expired,
        "copies_compared": float(entry.copies_compared),
    }


def _dump_item(item: TrashedWorktree) -> Json:
    return {
        "member": dump_member(item.member),
        "admin": item.git_dir,
        "head": item.head,
        "checked_out": item.checked_out,
        "branches": list(item.branches.items()),
        "delete_branch": item.delete_branch,
        "branch_config": list(item.branch_config.items()),
        "excludes": item.excludes,
        "submodules": list(item.submodules.items()),
        "staged": item.staged,
        "rebuild": [_dump_rebuild(step) for step in item.rebuild],
        "copies": item.copies,
        "foreign_files": item.foreign_files,
        "misplaced": item.misplaced,
        "pre_remove_ran": item.pre_remove_ran,
    }


def _dump_rebuild(step: Rebuild) -> Json:
    options = []
    for setting in step.settings:
        options += ["-c", setting]
    return {
        "submodule": step.submodule,
        "commit": step.commit,
        "paths": step.paths,
        "umask": step.umask,
        "raw": step.raw,
        "options": options,
    }


def load_entry(fields: Fields, store: Store, paths: EntryPaths) -> TrashEntry:
    """Its paths are under this root, wherever the root was when the entry was written."""
    record = store.parse_record(fields.child("record"))
    old_folder = fields.child("record").get("path", str)

    members = []
    for each in fields.children("items"):
        member = load_member(each.child("member"))
        in_record = record.member(member.name)
        if not in_record:
            raise ValueError(f"{member.name} is not a member of the set")
        member = member._replace(path=in_record.path, untrusted=in_record.untrusted)
        members.append(_load_item(each, member))
    if not members:
        raise ValueError("it holds no member")

    others = []
    for each in fields.children("others"):
        member = load_member(each.child("member"))
        if old_folder and files.is_within(member.path, old_folder):
            below = os.path.relpath(member.path, old_folder)
            member = member._replace(path=os.path.join(record.paths.folder, below))
        others.append(_load_item(each, member))

    compared = fields.optional("copies_compared", float)
    return TrashEntry(
        paths=paths,
        record=record,
        members=tuple(members),
        others=tuple(others),
        whole=fields.get("whole", bool),
        removed=fields.time("removed"),
        phase=fields.choice("phase", Phase),
        half_made=fields.flag("half_made"),
        expired=fields.flag("expired"),
        copies_compared=files.modified(paths.description) if compared is None else compared,
    )


def _load_item(fields: Fields, member: Member) -> TrashedWorktree:
    head = fields.optional("head", str)
    submodules = fields.pairs("submodules")
    return TrashedWorktree(
        member=member,
        git_dir=fields.optional("admin", str),
        head=_commit(head) if head else None,
        checked_out=fields.optional("checked_out", str),
        branches={branch: _commit(tip) for branch, tip in fields.pairs("branches")},
        delete_branch=fields.flag("delete_branch"),
        branch_config=dict(fields.pairs("branch_config")),
        excludes=tuple(fields.list_of("excludes", str)),
        submodules={_relative(path): _relative(git_dir) for path, git_dir in submodules},
        staged=fields.flag("staged"),
        rebuild=tuple(_load_rebuild(step) for step in fields.children("rebuild")),
        copies=tuple(_relative(path) for path in fields.list_of("copies", str)),
        foreign_files=fields.flag("foreign_files"),
        misplaced=fields.flag("misplaced"),
        pre_remove_ran=fields.flag("pre_remove_ran"),
    )


def _load_rebuild(fields: Fields) -> Rebuild:
    return Rebuild(
        submodule=_relative(fields.get("submodule", str)),
        commit=_commit(fields.get("commit", str)),
        paths=[_relative(path) for path in fields.list_of("paths", str)],
        umask=fields.get("umask", int),
        raw=fields.flag("raw"),
        settings=tuple(word for word in fields.list_of("options", str) if word != "-c"),
    )


def _commit(name: str) -> str:
    if not refs.OBJECT_ID.fullmatch(name):
        raise ValueError(f"{name!r} is not a commit")
    return name


def _relative(path: str) -> str:
    if path.startswith("/") or ".." in path.split("/"):
        raise ValueError(f"{path!r} is not a path inside a worktree")
    return path
