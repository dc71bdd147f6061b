"""Finishing or undoing a change that a crash cut short. The caller holds the set's lock."""

import os
from collections.abc import Sequence
from contextlib import suppress
from typing import Any, NamedTuple

from gitpolytree import files, text
from gitpolytree.errors import RefusedError
from gitpolytree.events import Events
from gitpolytree.git import layout, marked, refs, status, worktrees
from gitpolytree.git.run import NO_HOOKS, git
from gitpolytree.model import Member, Record
from gitpolytree.sets import assess, readonly, stored
from gitpolytree.sets.progress import Progress
from gitpolytree.sets.store import Journal, Store
from gitpolytree.sets.trash import entry as entries
from gitpolytree.sets.trash import put_back, stow


class Making(NamedTuple):
    """The journal's note of one member that is being made."""

    name: str
    commits: list[str]  # where we may have put its branch
    new_branch: bool
    was_at: str | None = None  # the commit of the reference that it is made from


def recover(store: Store, journal: Journal, jobs: int, events: Events) -> None:
    record = journal.record
    if journal.operation == "create":
        outcome = _after_create(store, journal, jobs)
    elif journal.operation == "rename":
        finish_rename(store, record, journal.details["old"])
        outcome = "finished an interrupted rename"
    elif journal.operation in ("remove", "restore"):
        outcome = _after_move(store, journal, jobs)
    else:
        message = f"'{record.name}' is in an unknown kind of change, '{journal.operation}'"
        raise stored.UnreadableError(message, "upgrade git-polytree")
    store.end(record)
    events.warn(f"{record.name}: {outcome}")


def _after_move(store: Store, journal: Journal, jobs: int) -> str:
    removing = journal.operation == "remove"
    entry = entries.load(store, journal.details["entry"])
    if entry and entry.phase == "stowed":
        if removing:
            stow.finish(store, entry, jobs)
        return "finished an interrupted removal" if removing else "undid an interrupted restore"
    if entry:
        with files.lock(entry.path):
            put_back.put_back(store, entry)
    else:
        entries.delete(store.path("trash", journal.details["entry"]))
    return "undid an interrupted removal" if removing else "finished an interrupted restore"


def finish_rename(store: Store, record: Record, old: dict[str, str]) -> None:
    for member in record.writable:
        with layout.repo_lock(member.source):
            if old[member.name] != member.branch and refs.commit_of(
                member.source, f"refs/heads/{old[member.name]}"
            ):
                git(member.path, "branch", "-m", "--", old[member.name], record.branch)
        marked.update_push_guard(member.source, wanted=False)
    store.save(record)


def undo_member(record: Record, member: Member, making: Making) -> None:
    """Take back what was made for one member, and nothing that anyone else has added."""
    if making.was_at:
        if layout.current_branch(member.path):
            git(member.path, *NO_HOOKS, "checkout", "--quiet", "--detach", making.was_at)
        readonly.protect(member.path)
    else:
        files.remove_tree(member.path)
        worktrees.unregister(member.source, member.path)
        files.remove_tree(record.member_state(member.name))
    tip = making.new_branch and refs.commit_of(member.source, f"refs/heads/{member.branch}")
    if tip and not (
        tip in making.commits and worktrees.delete_branch(member.source, member.branch or "", tip)
    ):
        raise RefusedError(f"the branch '{member.branch}' was kept: something else has used it")
    marked.update_push_guard(member.source, wanted=False)


def settle_record(
    store: Store, record: Record, before: Record | None, kept: Sequence[Member] = ()
) -> None:
    """Record the set as it was, plus the `kept` members; with no member at all, it is gone."""
    if before or kept:
        store.save((before or record._replace(members=())).with_members(*kept))
        return
    files.discard(record.state("record.json"))
    files.remove_tree(record.state_dir)
    with suppress(OSError):
        os.rmdir(record.path)


def _has_work(member: Member, making: Making) -> bool:
    """Whether the checkout ended, and someone has worked in it since."""
    admin = layout.health(member.path) == "ok" and layout.git_dir(member.path)
    if not admin or not os.path.exists(os.path.join(admin, "index")):
        return False
    if os.path.exists(os.path.join(admin, "index.lock")):
        return False
    changes = status.changes(member.path)
    if making.was_at:
        return changes.branch == member.branch
    if changes.head not in making.commits:
        return True
    # Missing files are as likely ours, from a checkout that began with a reused index.
    whole = all(os.path.lexists(os.path.join(member.path, path)) for path in changes.modified)
    return changes.head == making.commits[-1] and changes.dirty and whole


def _after_create(store: Store, journal: Journal, jobs: int) -> str:
    record = journal.record
    details: dict[str, Any] = journal.details
    before = details["before"] and store.place(stored.load_record(details["before"]))
    if store.load(record.folder) == record != before:
        return "finished an interrupted creation"
    # This routine uses the trash itself, and may have been cut short there.
    for name in entries.names(store, record.folder):
        entry = entries.load(store, name)
        if entry and entry.phase == "leaving":
            put_back.put_back(store, entry)
    plans = [(m, Making(*raw)) for raw in details["making"] if (m := record.member(raw[0]))]
    kept = [member for member, making in plans if _has_work(member, making)]
    undone = [(member, making) for member, making in plans if member not in kept]
    partial = [
        m for m, making in undone if not making.was_at and set(files.names_in(m.path)) - {".git"}
    ]
    saved = (
        _stow_partial(store, record, partial, not before and not kept, jobs) if partial else None
    )
    for member, making in (pair for pair in undone if layout.git_dir(pair[0].source)):
        with suppress(RefusedError):
            undo_member(record, member, making)
    settle_record(store, record, before, kept)
    outcome = "undid an interrupted creation"
    if kept:
        outcome += f", but kept {text.listing(m.name for m in kept)} with the work done there"
    return outcome + (f"; files that git does not have are in {saved}" if saved else "")


def _stow_partial(
    store: Store, record: Record, members: list[Member], whole: bool, jobs: int
) -> str | None:
    """Someone may have written in a half-made worktree, so it goes by way of the trash."""
    from gitpolytree.sets.trash import expiry

    items = []
    for member in members:
        seen = assess.Glance("broken", status.NO_CHANGES, None, member.branch)
        admin = stow.admin_of(member)
        if admin:
            files.discard(os.path.join(admin, "index.lock"))
            files.discard(os.path.join(admin, "index"))
        item = stow.describe(assess.Assessment(member, seen, [], Progress("open")), None, False)
        items.append((item, stow.fingerprint(admin)))
    entry = stow.stow(
        store, record._replace(members=(*members,)), items, False, jobs, journal=False
    )
    entry = entries.save(entry._replace(whole=whole, half_made=True))
    with files.lock(entry.path):
        left = expiry.expire(entry)
    return left and os.path.join(left.path, "files")
