"""Moving a folder so that a crash at any moment leaves a whole copy of it."""

import errno
import os
import shutil
import stat
from os.path import join, lexists

from gitpolytree import files


def _beside(path: str, role: str) -> str:
    folder, name = os.path.split(path)
    return join(folder, f".{name[:200]}.poly-{role}")


def rename(source: str, target: str) -> None:
    """This also takes a read-only folder, whose `..` entry has to be written."""
    mode = os.lstat(source).st_mode
    is_read_only = stat.S_ISDIR(mode) and not mode & stat.S_IWUSR
    if is_read_only:
        os.chmod(source, mode | stat.S_IWUSR)
    try:
        os.rename(source, target)
    finally:
        if is_read_only:
            os.chmod(source if lexists(source) else target, mode)


def move(source: str, target: str) -> None:
    """Move it if it is there. To another file system, it is set aside, copied and then deleted."""
    settle(source, target)
    if not lexists(source):
        return
    os.makedirs(os.path.dirname(target), exist_ok=True)
    try:
        rename(source, target)
    except OSError as error:
        if error.errno != errno.EXDEV:
            raise
        leaving, arriving = _beside(source, "leaving"), _beside(target, "arriving")
        rename(source, leaving)
        try:
            copy_tree(leaving, arriving)
            rename(arriving, target)
        finally:
            settle(source, target)


def settle(source: str, target: str) -> None:
    """Finish a move between file systems if its copy was complete, or else undo it."""
    leaving, arriving = _beside(source, "leaving"), _beside(target, "arriving")
    if not lexists(leaving):
        return
    if not lexists(arriving) and files.names_in(target):
        copy_tree(leaving, target)  # a process that stood in the source may have written more
        files.remove_tree(leaving)
    else:
        rename(leaving, source)
        files.remove_tree(arriving)


def copy_tree(source: str, target: str) -> None:
    """Copy what the target lacks, with modes and times. Unlike shutil's, this takes any depth."""
    if not files.is_folder(source):
        _copy_one(source, target)
        return

    made = []
    folders = [""]
    for folder in folders:  # the list grows as subfolders are found
        old, new = join(source, folder), join(target, folder)
        if not lexists(new):
            os.makedirs(new, 0o700)
            made.append(folder)
        with files.writable(new):
            for name in os.listdir(old):
                if not files.is_folder(join(old, name)):
                    _copy_one(join(old, name), join(new, name))
                    continue
                folders.append(join(folder, name))
                if not lexists(join(new, name)):
                    os.mkdir(join(new, name), 0o700)
                    made.append(join(folder, name))
    for folder in reversed(made):
        shutil.copystat(join(source, folder), join(target, folder))


def _copy_one(source: str, target: str) -> None:
    found = os.lstat(source)
    if stat.S_ISREG(found.st_mode):
        copy = os.lstat(target) if lexists(target) else None
        if not copy or (copy.st_size, copy.st_mtime_ns) != (found.st_size, found.st_mtime_ns):
            files.copy_file(source, target)
    elif stat.S_ISLNK(found.st_mode) and not lexists(target):
        os.symlink(os.readlink(source), target)
    elif stat.S_ISFIFO(found.st_mode) and not lexists(target):
        os.mkfifo(target, stat.S_IMODE(found.st_mode))


def merge(source: str, target: str) -> None:
    """Move in what the target lacks, by renaming."""
    if not lexists(target):
        os.rename(source, target)
    elif files.is_folder(source) and files.is_folder(target):
        with files.writable(target):
            for name in os.listdir(source):
                merge(join(source, name), join(target, name))
