"""Write protection for references. It stops accidents; only a sandbox stops intent."""

import os
import stat
from collections.abc import Callable, Iterator
from contextlib import contextmanager

from gitpolytree import files
from gitpolytree.model import Member


def _change_modes(worktree: str, change: Callable[[int], int]) -> None:
    for path in (worktree, *(entry.path for _, entry in files.walk(worktree))):
        found = os.lstat(path)
        # A hard link shares its mode with a file elsewhere, such as a package store's.
        if stat.S_ISDIR(found.st_mode) or (stat.S_ISREG(found.st_mode) and found.st_nlink == 1):
            os.chmod(path, change(stat.S_IMODE(found.st_mode)))


def protect(worktree: str) -> None:
    _change_modes(worktree, lambda mode: mode & ~0o222)


def unprotect(worktree: str) -> None:
    _change_modes(worktree, lambda mode: mode | ((mode & 0o444) >> 1 & ~files.umask()) | 0o200)


@contextmanager
def lifted(member: Member) -> Iterator[None]:
    """Under read-only files, `git checkout` moves HEAD, leaves the files and exits 0."""
    if member.reference:
        unprotect(member.path)
    try:
        yield
    finally:
        if member.reference:
            protect(member.path)
