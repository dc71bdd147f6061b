"""File operations that stay right under crashes, odd modes and links."""

import fcntl
import os
import shutil
import stat
import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from typing import BinaryIO

_FICLONE = 0x40049409  # Linux's request to share one file's blocks with another
_LONGEST_PATH = 700  # well below what any system allows

# The umask can only be read by setting it, which is safe only before any thread has started.
UMASK = os.umask(0o077)
os.umask(UMASK)


def read_bytes(path: str) -> bytes | None:
    """The file's content, or None if there is no such file."""
    try:
        with open(path, "rb", buffering=0) as file:
            return file.read()
    except (FileNotFoundError, NotADirectoryError, IsADirectoryError):
        return None


def read_text(path: str) -> str:
    """The file's text, or nothing if it is absent. Any bytes survive being written back."""
    return os.fsdecode(read_bytes(path) or b"")


def read_plain_file(path: str) -> str:
    """As `read_text`, for a path that others control. Reading a named pipe would hang."""
    return read_text(path) if os.path.isfile(path) else ""


@contextmanager
def replacing(path: str, *, mode: int = 0o666, drafts: str | None = None) -> Iterator[BinaryIO]:
    """Write a file so that readers find all of the old content or all of the new.

    A crash leaves the unfinished file in `drafts`, which is by default the file's own folder.
    """
    folder = drafts or os.path.dirname(path)
    os.makedirs(folder, exist_ok=True)
    draft = os.path.join(folder, f".poly-{os.urandom(6).hex()}.tmp")
    try:
        with open(draft, "xb", opener=lambda name, flags: os.open(name, flags, mode)) as file:
            yield file
        os.replace(draft, path)
    except BaseException:
        discard(draft)
        raise


def write(
    path: str,
    content: str | bytes,
    *,
    mode: int = 0o666,
    durable: bool = False,
    drafts: str | None = None,
) -> None:
    """Replace a file in one step. A `durable` one is on the disk before this returns."""
    with replacing(path, mode=mode, drafts=drafts) as file:
        file.write(os.fsencode(content))
        if durable:
            file.flush()
            os.fsync(file.fileno())


def write_if_changed(path: str, content: str, *, mode: int = 0o666) -> None:
    if read_bytes(path) != os.fsencode(content):
        write(path, content, mode=mode)


def copy_file(
    source: str, target: str, *, drafts: str | None = None, mode: int | None = None
) -> None:
    """Copy content and times, sharing blocks where the file system can.

    The copy gets `mode`, or else the mode of the original.
    """
    with open(source, "rb") as old, replacing(target, mode=0o600, drafts=drafts) as new:
        if not share_blocks(old.fileno(), new.fileno()):
            shutil.copyfileobj(old, new)
        new.flush()
        if mode is None:
            shutil.copystat(source, new.name)
        else:
            original = os.fstat(old.fileno())
            os.utime(new.fileno(), ns=(original.st_atime_ns, original.st_mtime_ns))
            os.fchmod(new.fileno(), mode)


def share_blocks(source: int, target: int) -> bool:
    try:
        return sys.platform == "linux" and fcntl.ioctl(target, _FICLONE, source) == 0
    except OSError:
        return False


def discard(path: str) -> None:
    """Delete a file if it is there."""
    with suppress(FileNotFoundError, NotADirectoryError):
        os.unlink(path)


def remove_tree(top: str) -> None:
    """Delete a file or a folder. Unlike shutil.rmtree, this takes read-only and very deep ones."""
    if not is_folder(top):
        discard(top)
        return

    folders = [top]
    for folder in folders:  # the list grows as subfolders are found
        _open_up(folder)
        with os.scandir(folder) as scan:
            entries = list(scan)
        for entry in entries:
            if not entry.is_dir(follow_symlinks=False):
                discard(entry.path)
            elif len(entry.path) - len(top) < _LONGEST_PATH:
                folders.append(entry.path)
            else:
                nearer = os.path.join(top, os.urandom(8).hex())
                _open_up(entry.path)
                os.rename(entry.path, nearer)
                folders.append(nearer)
    for folder in reversed(folders):
        os.rmdir(folder)


def _open_up(folder: str) -> None:
    if not os.access(folder, os.R_OK | os.W_OK | os.X_OK):
        os.chmod(folder, 0o700)


def names_in(folder: str) -> list[str]:
    """The sorted names in a folder, or none if it is absent."""
    try:
        return sorted(os.listdir(folder))
    except (FileNotFoundError, NotADirectoryError):
        return []


def modified(path: str) -> float:
    """When the file was last written, or 0 if it is absent."""
    try:
        return os.stat(path).st_mtime
    except OSError:
        return 0


def is_folder(path: str) -> bool:
    """Whether it is a real folder, and not a link to one."""
    return os.path.isdir(path) and not os.path.islink(path)


def is_pipe(path: str) -> bool:
    """Whether it is a named pipe, or a link to one."""
    try:
        return stat.S_ISFIFO(os.stat(path).st_mode)
    except OSError:
        return False


def is_within(path: str, folder: str) -> bool:
    return path == folder or path.startswith(folder.rstrip("/") + "/")


def stays_within(path: str, folder: str) -> bool:
    """Whether the path is still inside the folder once links are followed."""
    return is_within(os.path.realpath(path), os.path.realpath(folder))


def is_same_place(one: str, other: str) -> bool:
    return one == other or os.path.realpath(one) == os.path.realpath(other)


def ancestors(path: str) -> Iterator[str]:
    """The path, then each folder above it."""
    while path:
        yield path
        path = "" if path == "/" else os.path.dirname(path)


def shorten(path: str) -> str:
    """The path with ~ for the home folder, for messages."""
    home = os.path.expanduser("~")
    if home != "/" and is_within(path, home):
        return "~" + path.removeprefix(home)
    return path


def walk(
    top: str, descend: Callable[[str], bool] = lambda _: True
) -> Iterator[tuple[str, os.DirEntry[str]]]:
    """Everything below `top` with its relative path, parents first.

    Links are not followed, and a folder that cannot be listed is passed over.
    """
    prefixes = [""]
    while prefixes:
        prefix = prefixes.pop()
        try:
            with os.scandir(os.path.join(top, prefix)) as scan:
                entries = list(scan)
        except OSError:
            continue
        for entry in entries:
            relative = prefix + entry.name
            yield relative, entry
            if entry.is_dir(follow_symlinks=False) and descend(relative):
                prefixes.append(relative + "/")


def disk_usage(top: str) -> int:
    total = 0
    for _, entry in walk(top):
        with suppress(OSError):
            total += entry.stat(follow_symlinks=False).st_size
    return total


@contextmanager
def writable(folder: str) -> Iterator[None]:
    """Lift a folder's write protection for a moment."""
    mode = stat.S_IMODE(os.stat(folder).st_mode)
    if mode & stat.S_IWUSR:
        yield
        return
    os.chmod(folder, mode | stat.S_IWUSR)
    try:
        yield
    finally:
        os.chmod(folder, mode)
