"""Bringing an entry back. Every step can be repeated, so this also undoes half a removal."""

import itertools
import os
from os.path import basename, exists, join, lexists

from gitpolytree import files, parallel, process, text
from gitpolytree.errors import PolyError, RefusedError
from gitpolytree.git import layout, marked, refs, worktrees
from gitpolytree.git.run import NO_HOOKS, attempt, git
from gitpolytree.sets import moving, readonly
from gitpolytree.sets.store import Store
from gitpolytree.sets.trash import entry as entries
from gitpolytree.sets.trash import objects, rebuild
from gitpolytree.sets.trash.entry import Entry, Item


def parking(entry: Entry, item: Item) -> str:
    """Beside git's worktrees folder, so that a registration comes and goes by one rename."""
    return join(layout.common_dir(item.member.source), f"poly-moving-{entry.id}")


def require_free(path: str) -> None:
    if lexists(path) and (not files.is_folder(path) or files.names_in(path)):
        raise RefusedError(f"{files.shorten(path)} is in the way", "move it away, then try again")


def check(entry: Entry, item: Item) -> None:
    """Refuse what would overwrite something, or bring the member back other than it was."""
    member = item.member
    require_free(member.path)
    if not layout.git_dir(member.source):
        raise PolyError(
            f"its clone {member.source} is gone",
            f"put the clone back, or copy the files from {entry.part('files', item)}",
        )
    if member.path in layout.registrations(member.source):
        fix = text.git_command(member.source, "worktree", "remove", member.path)
        raise RefusedError(f"git has another worktree registered at {member.path}", fix)
    if not (branch := item.checked_out):
        return
    rename = text.git_command(member.source, "branch", "-m", branch, f"{branch}-newer")
    hint = f"give that branch another name, then try again: {rename}"
    if holder := worktrees.holder(member.source, branch):
        raise RefusedError(f"the branch '{branch}' is checked out at {holder}", hint)
    ref = f"refs/heads/{branch}"
    for other, tip in refs.read(member.source, [f"refs/heads/{branch.split('/')[0]}"])[0].items():
        if other == ref and tip != dict(item.branches).get(branch):
            raise RefusedError(f"the branch '{branch}' has moved since the removal", hint)
        if other.startswith(f"{ref}/") or ref.startswith(f"{other}/"):
            message = f"the branch '{refs.short(other)}' is in the way of '{branch}'"
            raise RefusedError(message, "rename it, then try again")


def make_whole(entry: Entry, jobs: int) -> Entry:
    """While all still lies in the trash: return the objects, and rebuild what was taken out."""

    def prepare(item: Item) -> Item:
        objects.give_back(entry, item)
        if item.head and not refs.commit_of(item.member.source, item.head):
            raise PolyError(f"its commit {item.head[:7]} has gone from the clone's history")
        rebuild.fill_in(entry, item)
        return item._replace(rebuild=(), copies=())

    items = parallel.run_all(prepare, entry.items, jobs)
    return entries.save(entry._replace(items=(*items,), phase="returning"))


def put_back(store: Store, entry: Entry) -> None:
    record = entry.record
    if entry.whole:
        _return(join(entry.path, "state"), record.state_dir)
        if record.path:
            _return(join(entry.path, "folder"), record.path)
    parallel.run_all(lambda item: _member(entry, item), entry.items, process.cores())
    if entry.phase == "returning" and not record.discovered:
        current = record._replace(members=()) if entry.whole else store.load(record.folder)
        store.save((current or record).with_members(*(item.member for item in entry.items)))
    entries.delete(entry.path)


def _return(stowed: str, home: str) -> None:
    moving.settle(home, stowed)
    moving.settle(stowed, home)
    if lexists(stowed):
        require_free(home)
        moving.move(stowed, home)


def _member(entry: Entry, item: Item) -> None:
    member = item.member
    state = entry.record.member_state(member.name)
    if exists(entry.part("members", item)):
        files.remove_tree(state)
    _return(entry.part("members", item), state)
    _return(entry.part("files", item), member.path)
    if not layout.git_dir(member.source):
        return
    if entry.phase == "returning":
        _branches(item)
        marked.set_excludes(member.source, member.path, item.excludes)
    else:
        objects.give_back(entry, item)
    if admin := item.admin and _register(entry, item):
        _reconnect(item, admin)
    if entry.half_made and layout.health(member.path) == "ok":
        if not exists(join(layout.require_git_dir(member.path), "index")):
            git(member.path, *NO_HOOKS, "read-tree", "HEAD")
        attempt(member.path, *NO_HOOKS, "checkout-index", "--all", "--quiet")
    if entry.expired and member.reference and exists(member.path):
        readonly.protect(member.path)


def _branches(item: Item) -> None:
    source = item.member.source
    for branch, tip in item.branches:
        if not refs.commit_of(source, f"refs/heads/{branch}"):
            own = branch == item.member.branch
            with layout.repo_lock(source):
                for key, value in item.branch_config if own else ():
                    git(source, "config", "--local", "--replace-all", "--", key, value)
                why = "branch: Restored" if tip == item.member.start else "commit (restored)"
                refs.move(source, f"refs/heads/{branch}", tip, "", why)
    marked.update_push_guard(source, (item.checked_out or "").startswith(marked.PLACEHOLDER_PREFIX))


def _register(entry: Entry, item: Item) -> str | None:
    member, parked = item.member, parking(entry, item)
    _return(entry.part("git", item), parked)
    with layout.repo_lock(member.source):
        if not exists(parked):
            return layout.registrations(member.source).get(member.path)
        files.write(join(parked, "commondir"), "../..\n")
        files.write(join(parked, "gitdir"), join(member.path, ".git") + "\n")
        # Another worktree may have taken its id meanwhile.
        first = join(os.path.dirname(parked), "worktrees", basename(item.admin or ""))
        choices = itertools.chain([first], (f"{first}-{n}" for n in itertools.count(1)))
        admin = next(path for path in choices if not lexists(path))
        os.makedirs(os.path.dirname(admin), exist_ok=True)
        os.rename(parked, admin)
        return admin


def _reconnect(item: Item, admin: str) -> None:
    for path, below in (("", ""), *item.submodules):
        folder = join(item.member.path, path)
        target = os.path.normpath(join(admin, below))
        if files.is_folder(folder) and layout.pointer(join(folder, ".git"), "gitdir: ") != target:
            layout.point_to(folder, target)
