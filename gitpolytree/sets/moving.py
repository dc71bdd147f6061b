"""Moving a folder so that a crash at any moment leaves a whole copy of it."""

import errno
import os
import stat
from os.path import join, lexists

from gitpolytree import files


def _beside(path: str, role: str) -> str:
    folder, name = os.path.split(path)
    return join(folder, f".{name[:200]}.poly-{role}")


def rename(source: str, target: str) -> None:
    """Also for a read-only folder, whose `..` entry has to be written."""
    mode = os.lstat(source).st_mode
    locked = stat.S_ISDIR(mode) and not mode & stat.S_IWUSR
    if locked:
        os.chmod(source, mode | stat.S_IWUSR)
    try:
        os.rename(source, target)
    finally:
        if locked:
            os.chmod(source if lexists(source) else target, mode)


def move(source: str, target: str) -> None:
    """Move it if it is there. To another file system: park it, copy it, then let it go."""
    settle(source, target)
    if not lexists(source):
        return
    os.makedirs(os.path.dirname(target), exist_ok=True)
    try:
        rename(source, target)
    except OSError as error:
        if error.errno != errno.EXDEV:
            raise
        rename(source, _beside(source, "leaving"))
        try:
            _mirror(_beside(source, "leaving"), _beside(target, "arriving"), consume=False)
            rename(_beside(target, "arriving"), target)
        finally:
            settle(source, target)


def settle(source: str, target: str) -> None:
    """Finish a move between file systems if its copy was complete, or else undo it."""
    parked, arriving = _beside(source, "leaving"), _beside(target, "arriving")
    if not lexists(parked):
        return
    if lexists(target) and not lexists(arriving) and files.names_in(target):
        _mirror(parked, target, consume=True)
    else:
        rename(parked, source)
        files.remove_tree(arriving)


def _mirror(source: str, target: str, consume: bool) -> None:
    """Copy what the target lacks. A process still standing in the source may have written more."""
    import shutil

    found = os.lstat(source)
    if stat.S_ISDIR(found.st_mode):
        fresh = not lexists(target)
        os.makedirs(target, 0o700, exist_ok=True)
        if consume:
            os.chmod(source, 0o700)
        with files.writable(target):
            for name in os.listdir(source):
                _mirror(join(source, name), join(target, name), consume)
        if fresh:
            shutil.copystat(source, target)
    elif stat.S_ISREG(found.st_mode):
        copy = os.lstat(target) if lexists(target) else None
        if not copy or (copy.st_size, copy.st_mtime_ns) != (found.st_size, found.st_mtime_ns):
            files.copy_file(source, target)
    elif stat.S_ISLNK(found.st_mode) and not lexists(target):
        os.symlink(os.readlink(source), target)
    elif stat.S_ISFIFO(found.st_mode) and not lexists(target):
        os.mkfifo(target, stat.S_IMODE(found.st_mode))
    if consume:
        (os.rmdir if stat.S_ISDIR(found.st_mode) else os.unlink)(source)


def merge(source: str, target: str) -> None:
    """Move in what the target lacks, by rename."""
    if not lexists(target):
        os.rename(source, target)
    elif files.is_folder(source) and files.is_folder(target):
        with files.writable(target):
            for name in os.listdir(source):
                merge(join(source, name), join(target, name))
