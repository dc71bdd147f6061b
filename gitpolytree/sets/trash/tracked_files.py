"""Comparing a trashed worktree's files with its commit. Git's own test hides filtered content."""

import filecmp
import hashlib
import os
import stat
from contextlib import suppress
from os.path import join
from typing import NamedTuple

from gitpolytree import files
from gitpolytree.git import index, objects, trashed, trees
from gitpolytree.git.handle import GitError
from gitpolytree.git.trees import TreeEntry
from gitpolytree.sets.trash import kept_objects, rebuild
from gitpolytree.sets.trash.entry_types import Rebuild, TrashedWorktree, TrashEntry

_WRITE_BITS = 0o222


class TrackedFiles(NamedTuple):
    """Paths are relative to the worktree, also those of a submodule's files."""

    tracked: set[str]
    unchanged: set[str]  # a checkout gives them again
    rebuild: list[Rebuild]  # those of them that are safe to take out of an entry that stays


def compare(entry: TrashEntry, item: TrashedWorktree) -> TrackedFiles:
    found = TrackedFiles(set(), set(), [])
    if item.head:
        _compare_repo(entry, item, "", item.head, found)
    for submodule in item.submodules:
        if commit := trashed.head_commit(kept_objects.worktree_git(entry, item, submodule)):
            _compare_repo(entry, item, submodule, commit, found)
    return found


def _compare_repo(
    entry: TrashEntry, item: TrashedWorktree, submodule: str, commit: str, found: TrackedFiles
) -> None:
    git = kept_objects.worktree_git(entry, item, submodule)
    home = join(entry.paths.files(item.name), submodule)
    tree = trees.entries(git, commit)
    found.tracked.update(join(submodule, path) for path in [*tree, *index.tracked_paths(git)])

    lifted = _WRITE_BITS if entry.is_reference(item) else 0
    raw: list[str] = []
    different: list[str] = []
    for path in _present(home, tree):
        if _is_the_blob(join(home, path), tree[path], lifted):
            raw.append(path)
        else:
            different.append(path)

    # The user's own commits stay as plain files, which need no clone to be read.
    own = trashed.packed_objects(item.member.clone_git, entry.paths.objects(item.name))
    in_clone = objects.sizes(git, {tree[path].object_id for path in raw} - own)
    if safe := [path for path in raw if tree[path].object_id in in_clone]:
        found.rebuild.append(Rebuild(submodule, commit, safe, files.UMASK))
    for path in raw:
        if tree[path].object_id in in_clone or tree[path].object_id in own:
            found.unchanged.add(join(submodule, path))

    if not different:
        return
    with rebuild.scratch_folder(entry, item) as scratch, suppress(GitError):
        converted = trashed.check_out_copy(git, commit, different, scratch, files.UMASK)
        for path in different:
            if is_same_file(join(converted, path), join(home, path), lifted):
                found.unchanged.add(join(submodule, path))


def _present(home: str, tree: dict[str, TreeEntry]) -> list[str]:
    """The tree's files and links that are there, and not by way of a link to a folder."""
    folders = {folder for path in tree for folder in files.ancestors(os.path.dirname(path))}
    present = []
    for path, child in files.walk(home, lambda path: path in folders):
        if path in tree and not child.is_dir(follow_symlinks=False):
            present.append(path)
    return present


def _is_the_blob(path: str, tree_entry: TreeEntry, ignored_bits: int) -> bool:
    """Whether the bytes and the mode are just what a raw rebuild would write."""
    facts = os.lstat(path)
    algorithm = "sha1" if len(tree_entry.object_id) == 40 else "sha256"
    digest = hashlib.new(algorithm, b"blob %d\0" % facts.st_size)

    if tree_entry.mode == trees.LINK_MODE and stat.S_ISLNK(facts.st_mode):
        digest.update(os.fsencode(os.readlink(path)))
        return digest.hexdigest() == tree_entry.object_id

    mode = stat.S_IFREG | rebuild.file_mode(tree_entry, files.UMASK)
    has_the_mode = facts.st_mode | ignored_bits == mode | ignored_bits
    if tree_entry.mode not in trees.FILE_MODES or not has_the_mode:
        return False
    with open(path, "rb") as file:
        return hashlib.file_digest(file, lambda: digest).hexdigest() == tree_entry.object_id


def is_same_file(one: str, other: str, ignored_bits: int = 0) -> bool:
    """Whether two files, or two links, have the same content and the same mode."""
    try:
        first, second = os.lstat(one), os.lstat(other)
        if first.st_mode | ignored_bits != second.st_mode | ignored_bits:
            return False
        if stat.S_ISLNK(first.st_mode):
            return os.readlink(one) == os.readlink(other)
        return stat.S_ISREG(first.st_mode) and filecmp.cmp(one, other, shallow=False)
    except OSError:
        return False
