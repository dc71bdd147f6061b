"""Making again the files that were taken out of an entry."""

import os
import stat
from collections.abc import Iterator
from contextlib import contextmanager
from os.path import dirname, join, lexists

from gitpolytree import files
from gitpolytree.errors import PolyError
from gitpolytree.git import objects, trashed, trees
from gitpolytree.git.handle import Git
from gitpolytree.git.trees import TreeEntry
from gitpolytree.sets import moving
from gitpolytree.sets.trash import kept_objects
from gitpolytree.sets.trash.entry_types import Rebuild, TrashedWorktree, TrashEntry

_BLOBS_AT_ONCE = 500


def file_mode(tree_entry: TreeEntry, umask: int) -> int:
    """The permissions that git gives such a file."""
    is_executable = tree_entry.mode == "100755"
    return (0o777 if is_executable else 0o666) & ~umask


@contextmanager
def scratch_folder(entry: TrashEntry, item: TrashedWorktree) -> Iterator[str]:
    """It is in the entry, so that what is made there can be renamed into place."""
    scratch = entry.paths.scratch(item.name)
    files.remove_tree(scratch)
    os.makedirs(scratch)
    try:
        yield scratch
    finally:
        files.remove_tree(scratch)


def fill_in(entry: TrashEntry, item: TrashedWorktree) -> list[str]:
    """Complete the worktree's files in the trash. Returns those that had to be left out."""
    for step in item.rebuild:
        git = kept_objects.worktree_git(entry, item, step.submodule)
        wanted = _files_of(step, trees.entries(git, step.commit))
        with scratch_folder(entry, item) as scratch:
            if step.raw:
                made = scratch
                _write_blobs(git, wanted, made, step.umask)
            else:
                git = git.with_settings(*step.settings)
                made = trashed.check_out_copy(git, step.commit, list(wanted), scratch, step.umask)
            home = os.path.normpath(join(entry.paths.files(item.name), step.submodule))
            moving.merge(made, home)
    return [path for path in item.copies if not _copy_from_clone(entry, item, path)]


def _files_of(step: Rebuild, tree: dict[str, TreeEntry]) -> dict[str, TreeEntry]:
    taken = set(step.paths)
    return {path: tree[path] for path in tree if not taken.isdisjoint(files.ancestors(path))}


def _write_blobs(git: Git, wanted: dict[str, TreeEntry], folder: str, umask: int) -> None:
    """No filter, attribute or setting has a say in what is written."""
    paths = list(wanted)
    for start in range(0, len(paths), _BLOBS_AT_ONCE):
        batch = paths[start : start + _BLOBS_AT_ONCE]
        blobs = dict(objects.contents(git, {wanted[path].object_id for path in batch}))
        for path in batch:
            content = blobs.get(wanted[path].object_id)
            if content is None:
                raise PolyError(f"the content of {path} has gone from the clone")
            _write(join(folder, path), wanted[path], content, umask)


def _write(path: str, tree_entry: TreeEntry, content: bytes, umask: int) -> None:
    os.makedirs(dirname(path), exist_ok=True)
    if tree_entry.mode == trees.LINK_MODE:
        os.symlink(os.fsdecode(content), path)
        return
    with open(path, "wb") as file:
        file.write(content)
        os.fchmod(file.fileno(), file_mode(tree_entry, umask))


def _copy_from_clone(entry: TrashEntry, item: TrashedWorktree, path: str) -> bool:
    """Only if the clone's file is still the one that the deleted copy was equal to."""
    source, target = join(item.member.clone, path), join(entry.paths.files(item.name), path)
    if lexists(target):
        return True
    if not lexists(source) or not stat.S_ISREG(os.lstat(source).st_mode):
        return False
    for part in files.ancestors(path):  # a folder above it may have been swapped for another
        if os.lstat(join(item.member.clone, part)).st_ctime >= entry.copies_compared:
            return False
    os.makedirs(dirname(target), exist_ok=True)
    files.copy_file(source, target, drafts=entry.paths.top)
    return True
