"""File operations that stay right under crashes, odd modes and links."""

import fcntl
import os
import stat
import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from typing import BinaryIO

_FICLONE = 0x40049409


def read_bytes(path: str) -> bytes | None:
    try:
        with open(path, "rb", buffering=0) as file:
            return file.read()
    except (FileNotFoundError, NotADirectoryError, IsADirectoryError):
        return None


def read_text(path: str) -> str:
    """The file's text, or nothing if it is absent. Any bytes survive a round trip."""
    return os.fsdecode(read_bytes(path) or b"")


@contextmanager
def _replacing(path: str, mode: int, drafts: str | None) -> Iterator[BinaryIO]:
    """Readers find all of the old content or all of the new.

    A crash leaves the draft in `drafts`, which is by default the file's own folder.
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
    mode: int = 0o666,
    durable: bool = False,
    drafts: str | None = None,
) -> None:
    with _replacing(path, mode, drafts) as file:
        file.write(os.fsencode(content))
        if durable:
            file.flush()
            os.fsync(file.fileno())


def refresh(path: str, content: str, mode: int = 0o666) -> None:
    if read_bytes(path) != os.fsencode(content):
        write(path, content, mode)


def discard(path: str) -> None:
    with suppress(FileNotFoundError, NotADirectoryError):
        os.unlink(path)


def names_in(folder: str) -> list[str]:
    try:
        return sorted(os.listdir(folder))
    except (FileNotFoundError, NotADirectoryError):
        return []


def modified(path: str) -> float:
    try:
        return os.stat(path).st_mtime
    except OSError:
        return 0


def is_folder(path: str) -> bool:
    """A real folder, not a link to one."""
    return os.path.isdir(path) and not os.path.islink(path)


def is_within(path: str, folder: str) -> bool:
    return path == folder or path.startswith(folder.rstrip("/") + "/")


def stays_within(path: str, folder: str) -> bool:
    """Whether the path is still inside the folder once links are followed."""
    return is_within(os.path.realpath(path), os.path.realpath(folder))


def ancestors(path: str) -> Iterator[str]:
    """The path, then each folder above it."""
    while path:
        yield path
        path = "" if path == "/" else os.path.dirname(path)


def shorten(path: str) -> str:
    home = os.path.expanduser("~")
    return "~" + path[len(home) :] if home != "/" and is_within(path, home) else path


def walk(
    top: str, descend: Callable[[str], bool] = lambda _: True
) -> Iterator[tuple[str, os.DirEntry[str]]]:
    """Everything below `top` with its relative path, parents first. Links are not followed."""
    folders = [""]
    while folders:
        prefix = folders.pop()
        try:
            with os.scandir(os.path.join(top, prefix)) as scan:
                entries = list(scan)
        except (FileNotFoundError, NotADirectoryError, PermissionError):
            continue
        for entry in entries:
            relative = prefix + entry.name
            yield relative, entry
            if entry.is_dir(follow_symlinks=False) and descend(relative):
                folders.append(relative + "/")


def disk_usage(top: str) -> int:
    total = 0
    for _, entry in walk(top):
        with suppress(FileNotFoundError):
            total += entry.stat(follow_symlinks=False).st_size
    return total


def remove_tree(path: str) -> None:
    """Delete a file or a folder, read-only parts included."""
    if not is_folder(path):
        discard(path)
        return
    if not os.access(path, os.R_OK | os.W_OK | os.X_OK):
        os.chmod(path, 0o700)
    for name in names_in(path):
        remove_tree(os.path.join(path, name))
    os.rmdir(path)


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


def copy_file(source: str, target: str, drafts: str | None = None) -> None:
    """Copy content, mode and times, sharing blocks where the file system can."""
    import shutil

    with open(source, "rb") as old, _replacing(target, 0o600, drafts) as new:
        if not _reflink(old.fileno(), new.fileno()):
            shutil.copyfileobj(old, new)
        new.flush()
        shutil.copystat(source, new.name)


def _reflink(source: int, target: int) -> bool:
    try:
        return sys.platform == "linux" and fcntl.ioctl(target, _FICLONE, source) == 0
    except OSError:
        return False


def umask() -> int:
    # Reading it by setting it would race with threads that create files.
    return _UMASK


_UMASK = os.umask(0o077)
os.umask(_UMASK)


@contextmanager
def lock(
    path: str, busy: Callable[[], object] = lambda: None, create: bool = False
) -> Iterator[None]:
    """Hold a folder, or a file that we create, exclusively.

    The kernel frees a dead process's lock. `busy` is called before waiting, and may raise instead.
    """
    descriptor = os.open(path, os.O_RDWR | os.O_CREAT if create else os.O_RDONLY, 0o600)
    try:
        try:
            fcntl.flock(descriptor, fcntl.LOCK_EX | fcntl.LOCK_NB)
        except BlockingIOError:
            busy()
            fcntl.flock(descriptor, fcntl.LOCK_EX)
        yield
    finally:
        os.close(descriptor)


def do_not_wait() -> None:
    """A `busy` for `lock` that gives up."""
    raise BlockingIOError


@contextmanager
def temporary_folder() -> Iterator[str]:
    path = os.path.join(os.environ.get("TMPDIR") or "/tmp", f"git-poly-{os.urandom(8).hex()}")
    os.mkdir(path, 0o700)
    try:
        yield os.path.abspath(path)
    finally:
        remove_tree(path)


def digest(*parts: str | bytes) -> str:
    import hashlib

    return hashlib.sha256(b"\0".join(map(os.fsencode, parts))).hexdigest()
