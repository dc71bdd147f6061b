"""Listing, copying and checking installed trees. A copy shares blocks, but never a file."""

import os
import stat
import sys
import time
import zlib
from collections.abc import Callable, Iterator, Sequence
from os.path import dirname, join
from typing import NamedTuple

from gitpolytree import files, process
from gitpolytree.errors import InterruptError
from gitpolytree.provision.reuse.doubt import DoubtError

if sys.platform == "darwin":
    import ctypes

    _clonefile = ctypes.CDLL(None).clonefile

_CHUNK_BYTES = 1 << 20


class DamagedError(DoubtError):
    """A tree is not as it was listed."""


class Item(NamedTuple):
    """A file, a folder or a link."""

    path: str  # from the project's folder
    mode: int
    size: int  # 0 for all but files
    modified: int  # in nanoseconds
    target: str | None  # of a link
    checksum: int = 0

    def matches(self, facts: os.stat_result) -> bool:
        has_its_size = not stat.S_ISREG(self.mode) or facts.st_size == self.size
        return has_its_size and (facts.st_mode, facts.st_mtime_ns) == (self.mode, self.modified)


def listing(top: str, folders: Sequence[str]) -> list[Item]:
    """The folders and all that is in them, parents first."""
    items = []
    for folder in folders:
        if not files.is_folder(join(top, folder)):
            raise DoubtError(f"{folder} is not a folder")
        for path in (folder, *(join(folder, inner) for inner, _ in files.walk(join(top, folder)))):
            items.append(_item(top, path))
    return items


def _item(top: str, path: str) -> Item:
    facts = os.lstat(join(top, path))
    mode, modified = facts.st_mode, facts.st_mtime_ns
    if stat.S_ISLNK(mode):
        return Item(path, mode, 0, modified, os.readlink(join(top, path)))
    if stat.S_ISREG(mode):
        return Item(path, mode, facts.st_size, modified, None)
    if stat.S_ISDIR(mode) and mode & stat.S_IRWXU == stat.S_IRWXU:
        return Item(path, mode, 0, modified, None)
    raise DoubtError(f"{path} cannot be copied")


def copy_in(source: str, target: str, items: Sequence[Item], forbidden: str) -> list[Item]:
    """Copy a fresh install, in which no file may hold that text. Returns it with checksums."""
    needle = os.fsencode(forbidden)
    summed = []

    def read(item: Item, chunks: Iterator[bytes]) -> None:
        checksum, end = 0, b""
        for chunk in chunks:
            if needle in end + chunk:
                raise DoubtError(f"{item.path} holds its own path")
            checksum, end = zlib.crc32(chunk, checksum), chunk[-len(needle) :]
        summed.append(item._replace(checksum=checksum))

    _copy(source, target, items, read)
    return [*(item for item in items if not stat.S_ISREG(item.mode)), *summed]


def copy_out(source: str, target: str, items: Sequence[Item]) -> None:
    """Copy a stored tree, and check each file's content on the way."""
    try:
        _copy(source, target, items, _check_content)
    except FileNotFoundError as error:
        if files.is_within(error.filename, source):
            raise DamagedError(f"{error.filename} is missing") from None
        raise


def _check_content(item: Item, chunks: Iterator[bytes]) -> None:
    checksum = size = 0
    for chunk in chunks:
        checksum, size = zlib.crc32(chunk, checksum), size + len(chunk)
    if (checksum, size) != (item.checksum, item.size):
        raise DamagedError(f"the stored {item.path} has changed")


def _copy(
    source: str, target: str, items: Sequence[Item], read: Callable[[Item, Iterator[bytes]], None]
) -> None:
    """`target` exists. If it is deleted meanwhile, the copy fails and does not make it again."""
    folders = [item for item in items if stat.S_ISDIR(item.mode)]
    paths = {path for item in folders for path in files.ancestors(item.path)}
    for path in sorted(paths):
        os.mkdir(join(target, path))

    copier = _FileCopier()
    for item in items:
        if process.stopping.is_set:
            raise InterruptError("interrupted")
        new = f"{target}/{item.path}"
        if item.target is not None:
            os.symlink(item.target, new)
            os.utime(new, ns=(item.modified, item.modified), follow_symlinks=False)
        elif stat.S_ISREG(item.mode):
            read(item, copier.copy(f"{source}/{item.path}", new))
            _set_mode_and_time(new, item)
    for item in folders:
        _set_mode_and_time(join(target, item.path), item)


def _set_mode_and_time(path: str, item: Item) -> None:
    os.chmod(path, stat.S_IMODE(item.mode))
    os.utime(path, ns=(item.modified, item.modified))


class _FileCopier:
    """It shares blocks until the file system first refuses."""

    def __init__(self) -> None:
        self._can_share = True

    def copy(self, source: str, target: str) -> Iterator[bytes]:
        """The copy is made while its content is read from this."""
        if sys.platform == "darwin" and self._can_share:
            self._can_share = _clonefile(os.fsencode(source), os.fsencode(target), 0) == 0
            if self._can_share:
                yield from _chunks(source)
                return
        with open(source, "rb", buffering=0) as old, open(target, "xb") as new:
            self._can_share = self._can_share and files.share_blocks(old.fileno(), new.fileno())
            while chunk := old.read(_CHUNK_BYTES):
                if not self._can_share:
                    new.write(chunk)
                yield chunk


def _chunks(path: str) -> Iterator[bytes]:
    with open(path, "rb", buffering=0) as file:
        while chunk := file.read(_CHUNK_BYTES):
            yield chunk


def check_contents(top: str, items: Sequence[Item]) -> None:
    for item in items:
        if stat.S_ISREG(item.mode):
            _check_content(item, _chunks(join(top, item.path)))


def check_and_renew(top: str, items: Sequence[Item], *, keep_file_times: bool) -> None:
    """Check a copy against its listing, and give it the times of an install that ran just now.

    The trash lets a dependency folder expire only if all in it last changed during an install.
    """
    descriptor = os.open(top, os.O_RDONLY)
    try:
        for item in items:
            if not item.matches(os.lstat(item.path, dir_fd=descriptor)):
                raise DamagedError(f"the stored {item.path} has changed")
            if keep_file_times and stat.S_ISREG(item.mode):
                os.utime(item.path, ns=(time.time_ns(), item.modified), dir_fd=descriptor)
            else:
                os.utime(item.path, dir_fd=descriptor, follow_symlinks=False)
    finally:
        os.close(descriptor)


def move_all(source: str, target: str, folders: Sequence[str]) -> None:
    """Move each of the folders, or none."""
    moved = []
    try:
        for folder in folders:
            if not files.stays_within(join(target, dirname(folder)), target):
                raise DoubtError(f"{folder} is behind a link")
            os.rename(join(source, folder), join(target, folder))
            moved.append(folder)
    except BaseException:
        for folder in moved:
            os.rename(join(target, folder), join(source, folder))
        raise
