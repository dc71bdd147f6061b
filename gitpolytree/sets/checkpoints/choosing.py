"""Which files a checkpoint saves, and which it leaves out for their size or their kind."""

import itertools
import os
import stat
from collections.abc import Iterable
from contextlib import suppress
from functools import cache
from typing import NamedTuple

from gitpolytree import files
from gitpolytree.sets import dependency_folders

_MIB = 1024 * 1024


class Limits(NamedTuple):
    """For one member. git-poly-undo(1) states these."""

    file_bytes: int
    total_bytes: int
    file_count: int


_WORK = Limits(file_bytes=100 * _MIB, total_bytes=1024 * _MIB, file_count=20_000)
_IGNORED = Limits(file_bytes=_MIB, total_bytes=32 * _MIB, file_count=2_000)
_MOST_IN_AN_IGNORED_FOLDER = 1_000


class Choice(NamedTuple):
    chosen: dict[str, os.stat_result]
    deleted: list[str]
    left_out: list[str]


def among_work(worktree: str, tracked: Iterable[str], untracked: Iterable[str]) -> Choice:
    """Of the changed and the untracked paths, as `status.every_change` lists them."""

    @cache
    def dependency_folder_around(folder: str) -> str | None:
        if not folder:
            return None
        if outer := dependency_folder_around(os.path.dirname(folder)):
            return outer
        is_one = dependency_folders.is_dependency_or_cache(os.path.join(worktree, folder))
        return folder if is_one else None

    paths = list(tracked)
    left_out = set()
    for path in untracked:
        if path.endswith("/"):  # a nested repo
            left_out.add(path.rstrip("/"))
        elif folder := dependency_folder_around(os.path.dirname(path)):
            left_out.add(folder)
        else:
            paths.append(path)
    return _within(_WORK, worktree, paths, list(left_out))


def among_ignored(worktree: str, entries: Iterable[str]) -> Choice:
    """Of the ignored files and folders. A folder ends in a slash."""
    paths: list[str] = []
    left_out: list[str] = []
    for entry in entries:
        if entry.endswith("/"):
            _add_ignored_folder(worktree, entry.rstrip("/"), paths, left_out)
        else:
            paths.append(entry)
    return _within(_IGNORED, worktree, paths, left_out)._replace(deleted=[])


def _is_passed_over(folder: str) -> bool:
    return (
        dependency_folders.is_dependency_or_cache(folder)
        or os.path.lexists(os.path.join(folder, ".git"))
        or not os.access(folder, os.R_OK | os.X_OK)
    )


def _add_ignored_folder(worktree: str, folder: str, paths: list[str], left_out: list[str]) -> None:
    top = os.path.join(worktree, folder)
    if _is_passed_over(top):
        left_out.append(folder)
        return

    walk = files.walk(top, lambda path: not _is_passed_over(os.path.join(top, path)))
    found = list(itertools.islice(walk, _MOST_IN_AN_IGNORED_FOLDER + 1))
    if len(found) > _MOST_IN_AN_IGNORED_FOLDER:
        left_out.append(folder)
        return
    for path, entry in found:
        if not entry.is_dir(follow_symlinks=False):
            paths.append(f"{folder}/{path}")
        elif _is_passed_over(entry.path):
            left_out.append(f"{folder}/{path}")


def _within(limits: Limits, worktree: str, paths: Iterable[str], left_out: list[str]) -> Choice:
    @cache
    def is_real_folder(folder: str) -> bool:
        """Behind a link is another place, whose files are not this worktree's."""
        if not folder:
            return True
        return is_real_folder(os.path.dirname(folder)) and files.is_folder(f"{worktree}/{folder}")

    choice = Choice({}, [], left_out)
    present = {}
    for path in paths:
        found = None
        if is_real_folder(os.path.dirname(path)):
            with suppress(FileNotFoundError, NotADirectoryError):
                found = os.lstat(os.path.join(worktree, path))
        if not found or stat.S_ISDIR(found.st_mode):
            choice.deleted.append(path)
        else:
            present[path] = found

    # What people write by hand tends to be small and near the top.
    total = 0
    for path in sorted(present, key=lambda path: (path.count("/"), present[path].st_size, path)):
        found = present[path]
        is_plain = stat.S_ISREG(found.st_mode) or stat.S_ISLNK(found.st_mode)
        fits = found.st_size <= min(limits.file_bytes, limits.total_bytes - total)
        if is_plain and fits and len(choice.chosen) < limits.file_count:
            choice.chosen[path] = found
            total += found.st_size
        else:
            left_out.append(path)
    return choice
