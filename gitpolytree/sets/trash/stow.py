"""Moving members into the trash. Until the entry is `stowed`, a failure puts all back."""

import os
from collections.abc import Sequence
from contextlib import suppress
from os.path import join

from gitpolytree import files, parallel, process
from gitpolytree.config.settings import Config
from gitpolytree.git import layout, marked, refs, worktrees
from gitpolytree.git.run import attempt
from gitpolytree.model import Member, Record
from gitpolytree.sets import moving
from gitpolytree.sets.assess import Assessment
from gitpolytree.sets.store import Store
from gitpolytree.sets.trash import entry as entries
from gitpolytree.sets.trash import objects, put_back
from gitpolytree.sets.trash.entry import Entry, Item

Fingerprint = list[tuple[str, int, int]]


def admin_of(member: Member) -> str | None:
    if layout.health(member.path) == "ok":
        return layout.git_dir(member.path)
    known = layout.git_dir(member.source) and layout.registrations(member.source)
    return known.get(member.path) if known else None


def fingerprint(admin: str | None) -> Fingerprint:
    """Changes whenever git commits, stages or switches in that worktree."""
    found = []
    for path, item in files.walk(admin, lambda path: path != "modules") if admin else ():
        with suppress(FileNotFoundError):
            found.append((path, item.inode(), item.stat(follow_symlinks=False).st_mtime_ns))
    return sorted(found)


def describe(found: Assessment, config: Config | None, delete_branch: bool) -> Item:
    """The item for a member. `config` is its clone's, or None if the clone is gone."""
    member, changes = found.member, found.glance.changes
    admin = admin_of(member)
    tips = {member.branch: found.tip} | {changes.branch: changes.head}
    prefix = f"branch.{member.branch}."
    own = (
        [(k, v) for k, v in config.git.items() if k.rpartition(".")[0] + "." == prefix]
        if config
        else []
    )
    submodules = []
    for path in found.submodules:
        folder = layout.require_git_dir(join(member.path, path))
        if admin and files.is_within(folder, admin):
            submodules.append((path, os.path.relpath(folder, admin)))
    item = Item(
        member,
        admin,
        changes.head,
        tuple((name, tip) for name, tip in tips.items() if name and tip),
        found.glance.branch,
        delete_branch,
        tuple(own),
        tuple(marked.excludes(member.source, member.path)) if config else (),
        tuple(submodules),
        bool(changes.staged or changes.conflicted),
    )
    return item if changes.branch or not admin else _read_again(item, admin)


def _read_again(item: Item, admin: str) -> Item:
    """HEAD and the branches as git has them now, with no need of the worktree's files."""
    source, here = item.member.source, f"--git-dir={admin}"
    head = attempt(source, here, "rev-parse", "-q", "--verify", "HEAD").text or None
    on = refs.short(attempt(source, here, "symbolic-ref", "-q", "HEAD").text)
    branch = on or layout.branch_in_operation(admin)
    tips = dict(item.branches)
    if branch and (tip := refs.commit_of(source, f"refs/heads/{branch}")):
        item = item._replace(delete_branch=item.delete_branch and tips.get(branch, tip) == tip)
        tips[branch] = tip
    args = (here, "diff-index", "--cached", "--quiet", "HEAD", "--")
    staged = os.path.exists(join(admin, "index")) and attempt(source, *args).code != 0
    return item._replace(head=head, checked_out=branch, branches=(*tips.items(),), staged=staged)


def stow(
    store: Store,
    record: Record,
    items: Sequence[tuple[Item, Fingerprint]],
    whole: bool,
    jobs: int,
    journal: bool = True,
) -> Entry:
    """Each fingerprint dates from before the item's check. The caller holds the set's lock."""
    entry = entries.begin(store, record, [item for item, _ in items], whole)
    if journal:
        store.begin("remove", record, entry=entry.name)
    try:
        entries.save(entry)
        parallel.run_all(lambda item: _keep_objects(entry, item), entry.items, jobs)
        moved = [_move_out(entry, item, before) for item, before in items]
        if whole and record.path:
            moving.move(record.path, join(entry.path, "folder"))
        entry = entries.save(entry._replace(items=(*moved,), phase="stowed"))
    except BaseException:
        with process.uninterrupted():
            put_back.put_back(store, entry)
            if journal:
                store.end(record)
        raise
    return entry


def _keep_objects(entry: Entry, item: Item) -> None:
    if layout.git_dir(item.member.source):
        objects.keep(entry, item, item.admin)


def _move_out(entry: Entry, item: Item, before: Fingerprint) -> Item:
    """Git's folder goes first: from then on no commit can arrive, and no prune can take it."""
    member = item.member
    if item.admin:
        parked, admin = put_back.parking(entry, item), entry.part("git", item)
        with layout.repo_lock(member.source):
            os.rename(item.admin, parked)
        changed = fingerprint(parked) != before
        moving.move(parked, admin)
        files.write(join(admin, "commondir"), layout.common_dir(member.source) + "\n")
        if changed:
            item = _read_again(item, admin)
            objects.keep(entry, item, admin)
    home = entry.part("files", item)
    moving.move(member.path, home)
    if item.admin and os.path.isdir(home):
        # A shell may still stand there, and its old id may go to another worktree.
        layout.point_to(home, "removed-see-git-poly-restore")
    moving.move(entry.record.member_state(member.name), entry.part("members", item))
    return item


def finish(store: Store, entry: Entry, jobs: int) -> set[str]:
    """Clear up after stowed members; safe to repeat. Returns those whose branch was deleted."""

    def clear(item: Item) -> bool:
        member = item.member
        if not layout.git_dir(member.source):
            return False
        marked.set_excludes(member.source, member.path, ())
        tip = dict(item.branches).get(member.branch or "")
        deleted = bool(item.delete_branch and member.branch and tip) and worktrees.delete_branch(
            member.source, member.branch or "", tip or ""
        )
        marked.update_push_guard(member.source, wanted=False)
        return deleted

    results = parallel.attempt_all(clear, entry.items, jobs)
    record = entry.record
    if entry.whole:
        files.discard(record.state("record.json"))
        moving.move(record.state_dir, join(entry.path, "state"))
    elif not record.discovered and (current := store.load(record.folder)):
        gone = {item.name for item in entry.items}
        store.save(
            current._replace(members=tuple(m for m in current.members if m.name not in gone))
        )
    return {item.name for item, done in zip(entry.items, results, strict=True) if done is True}
