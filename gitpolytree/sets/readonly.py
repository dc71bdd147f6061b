"""Write protection for references. It stops accidents; only a sandbox stops intent."""

import os
import stat
from collections.abc import Iterator
from contextlib import contextmanager

from gitpolytree import files
from gitpolytree.sets.model import Member

_READ_BITS = 0o444
_WRITE_BITS = 0o222


def protect(worktree: str) -> None:
    for path, mode in _modes(worktree):
        os.chmod(path, mode & ~_WRITE_BITS)


def unprotect(worktree: str) -> None:
    """The owner may write again, and so may other readers if the umask allows it."""
    for path, mode in _modes(worktree):
        write_bits_of_readers = (mode & _READ_BITS) >> 1
        os.chmod(path, mode | stat.S_IWUSR | (write_bits_of_readers & ~files.UMASK))


@contextmanager
def lifted(member: Member) -> Iterator[None]:
    """Under read-only files, `git checkout` moves HEAD, leaves the files and exits 0."""
    if not member.reference:
        yield
        return
    unprotect(member.path)
    try:
        yield
    finally:
        protect(member.path)


def _modes(worktree: str) -> Iterator[tuple[str, int]]:
    """Each folder and file whose mode is ours to change."""
    for path in (worktree, *(entry.path for _, entry in files.walk(worktree))):
        found = os.lstat(path)
        # A hard link shares its mode with a file elsewhere, such as a package store's.
        is_own_file = stat.S_ISREG(found.st_mode) and found.st_nlink == 1
        if is_own_file or stat.S_ISDIR(found.st_mode):
            yield path, stat.S_IMODE(found.st_mode)
