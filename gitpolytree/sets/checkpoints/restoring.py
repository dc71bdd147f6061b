"""Taking one member from one snapshot to another.

What is to be done is worked out from the snapshot of the present, so after a failure at any
point, a new snapshot and another call lead to either end.
"""

import os
import shutil
import stat
from collections.abc import Collection
from contextlib import suppress

from gitpolytree import files, text
from gitpolytree.errors import RefusedError
from gitpolytree.git import head, index, objects, refs, restore, trees, worktrees
from gitpolytree.git.handle import REWRITING, Git
from gitpolytree.git.trees import TreeEntry
from gitpolytree.sets import readonly
from gitpolytree.sets.checkpoints.comparing import reading_git
from gitpolytree.sets.checkpoints.contents import Contents
from gitpolytree.sets.checkpoints.snapshot import SavedFile, Snapshot
from gitpolytree.sets.model import Member, Record

_WHY = "reset: git poly went back"


def _writing_git(member: Member) -> Git:
    return member.git.without_hooks().with_settings(REWRITING)


def check(record: Record, member: Member, now: Snapshot, target: Snapshot) -> None:
    """Refuse if the member cannot be taken there."""
    commit_ids = [target.head, target.own_tip or target.head]
    if not objects.has_whole_history(reading_git(record, member), commit_ids):
        raise RefusedError(
            f"the clone no longer has the history below {target.head[:7]}",
            "fetch that history again, or choose another checkpoint",
        )
    if member.branch and (target.own_tip != now.own_tip or target.is_on_own_branch):
        holder = None if now.is_on_own_branch else worktrees.holder(member.clone_git, member.branch)
        if holder and not os.path.samefile(holder, member.path):
            message = f"the branch '{member.branch}' is checked out at {files.shorten(holder)}"
            raise RefusedError(message, "switch that worktree to another branch")


def go_to(
    record: Record, member: Member, now: Snapshot, target: Snapshot, paths: Collection[str]
) -> list[str]:
    """Change HEAD, the branch, the index and, of the files, only these paths.

    Returns those that were left as they are, because something unsaved is in the way.
    """
    git = _writing_git(member)
    contents = Contents(record, member)
    contents.give_to_clone(target)
    flagged = index.read(git).flagged
    off_disk = {path for path in flagged if path not in now.flagged}  # a sparse checkout's

    tracked = trees.entries(git, target.head, {*paths, *now.flagged, *target.flagged})
    for path, stages in target.staged.items():
        tracked.pop(path, None)
        if 0 in stages:
            tracked[path] = stages[0]

    with readonly.lifted(member):
        restore.forget_operation(git)
        restore.set_index(git, target.head, target.staged)
        blocked = _write_files(member, contents, now, target, tracked, set(paths) - off_disk)
        restore.forget_sizes(git, target.converted)
        _set_flags(member, now, target, tracked)
        _move_refs(member, now, target)
        notes = {name: contents.read(digest) for name, digest in target.operation.items()}
        restore.write_operation(git, notes)
    index.refresh(git)
    return blocked


def _is_under(path: str, entries: Collection[str]) -> bool:
    return any(folder in entries for folder in files.ancestors(path))


def _write_files(
    member: Member,
    contents: Contents,
    now: Snapshot,
    target: Snapshot,
    tracked: dict[str, TreeEntry],
    paths: set[str],
) -> list[str]:
    unsaved_now, unsaved_then = set(now.left_out), set(target.left_out)
    to_write = []
    blocked = []
    for path in sorted(paths, reverse=True):  # what is in a folder comes before the folder
        is_tracked = path in tracked and path not in target.files
        is_wanted = is_tracked or target.files.get(path) is not None
        if path in unsaved_then or (not is_wanted and _is_under(path, unsaved_then)):
            continue
        if is_tracked and tracked[path].mode == trees.SUBMODULE_MODE:
            with suppress(OSError):
                os.makedirs(os.path.join(member.path, path), exist_ok=True)
            continue
        if _is_unsaved(member, now, unsaved_now, path):
            if is_wanted:
                blocked.append(path)
            continue
        _delete(member.path, path, and_empty_folders=not is_wanted)
        if is_wanted:
            to_write.append(path)

    from_index = []
    for path in to_write:
        saved = target.files.get(path)
        if not _make_way(member.path, path):
            blocked.append(path)
        elif saved:
            _write_saved(os.path.join(member.path, path), saved, contents)
        else:
            from_index.append(path)
    restore.write_from_index(_writing_git(member), from_index)
    return sorted(blocked)


def _is_unsaved(member: Member, now: Snapshot, left_out: set[str], path: str) -> bool:
    """Whether there is a file at this path that neither the snapshot nor git could give back."""
    if not _is_under(path, left_out) or not os.path.lexists(os.path.join(member.path, path)):
        return False
    if path in left_out:
        return True
    return path not in now.files and not refs.object_of(member.git, f"{now.head}:{path}")


def _delete(worktree: str, path: str, *, and_empty_folders: bool) -> None:
    full = os.path.join(worktree, path)
    parent = os.path.dirname(full)
    if os.path.realpath(parent) != os.path.realpath(worktree) + parent.removeprefix(worktree):
        return  # a link leads elsewhere, so this path is not in the worktree at present
    if not files.is_folder(full):
        files.discard(full)
    if and_empty_folders:
        with suppress(OSError):
            for folder in files.ancestors(os.path.dirname(path)):
                os.rmdir(os.path.join(worktree, folder))


def _make_way(worktree: str, path: str) -> bool:
    """Make the folders for a file. False if something that has to stay is in the way."""
    for folder in reversed(list(files.ancestors(os.path.dirname(path)))):
        full = os.path.join(worktree, folder)
        if not os.path.lexists(full):
            os.mkdir(full)
        elif not files.is_folder(full):
            return False

    full = os.path.join(worktree, path)
    if files.is_folder(full):
        if any(not entry.is_dir(follow_symlinks=False) for _, entry in files.walk(full)):
            return False
        files.remove_tree(full)
    return not os.path.lexists(full)


def _write_saved(path: str, saved: SavedFile, contents: Contents) -> None:
    """Written in place, because a draft of a secret would not be ignored."""
    if stat.S_ISLNK(saved.mode):
        os.symlink(os.fsdecode(contents.read(saved.digest)), path)
        return
    descriptor = os.open(path, os.O_WRONLY | os.O_CREAT | os.O_EXCL, 0o600)
    with open(descriptor, "wb") as file, open(contents.file_of(saved.digest), "rb") as copy:
        shutil.copyfileobj(copy, file)
        os.fchmod(descriptor, stat.S_IMODE(saved.mode))


def _set_flags(
    member: Member, now: Snapshot, target: Snapshot, tracked: dict[str, TreeEntry]
) -> None:
    git = _writing_git(member)
    flags = {
        path: entry._replace(assume_unchanged=False, skip_worktree=False)
        for path, entry in now.flagged.items()
    }
    flags |= target.flagged
    restore.set_flags(git, {path: entry for path, entry in flags.items() if path in tracked})
    present = [path for path in target.intended if os.path.lexists(f"{member.path}/{path}")]
    restore.announce(git, present)


def _move_refs(member: Member, now: Snapshot, target: Snapshot) -> None:
    git = _writing_git(member)
    if member.branch and target.own_tip and target.own_tip != now.own_tip:
        refs.move(git, f"refs/heads/{member.branch}", target.own_tip, old=now.own_tip, why=_WHY)

    branch = _branch_to_stand_on(member, now, target)
    if not branch:
        if now.branch or now.head != target.head:
            head.detach(git, target.head, _WHY)
    elif branch != now.branch:
        head.attach(git, branch, _WHY)
    elif branch != member.branch and now.head != target.head:
        refs.move(git, f"refs/heads/{branch}", target.head, old=now.head, why=_WHY)


def _branch_to_stand_on(member: Member, now: Snapshot, target: Snapshot) -> str | None:
    """Besides the set's own, we only move a branch that was worked on here then and still is."""
    if not target.branch:
        return None
    if target.is_on_own_branch:
        return member.branch
    if target.branch == now.branch and not member.is_base_branch(now.branch):
        return now.branch
    is_unmoved = refs.branch_tip(member.git, target.branch) == target.head
    is_free = target.branch == now.branch or not worktrees.holder(member.clone_git, target.branch)
    return target.branch if is_unmoved and is_free else None


def describe_blocked(member: Member, blocked: list[str]) -> str:
    return (
        f"{member.name}: left {text.listing(blocked)} as it is, because a file there is too "
        "large for a checkpoint, or is in a dependency folder"
    )
