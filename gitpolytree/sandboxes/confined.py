"""Reading and writing in folders that a boxed agent controls. No link is ever followed."""

import os
import stat
from collections.abc import Iterator
from contextlib import contextmanager, suppress

_FOLDER = os.O_RDONLY | os.O_DIRECTORY | os.O_NOFOLLOW
_LONGEST_FILE = 64 << 20


@contextmanager
def _parent(root: str, path: str, create: bool) -> Iterator[int]:
    descriptor = os.open(root, _FOLDER)
    try:
        for name in path.split("/")[:-1]:
            if create:
                with suppress(FileExistsError):
                    os.mkdir(name, dir_fd=descriptor)
            above, descriptor = descriptor, os.open(name, _FOLDER, dir_fd=descriptor)
            os.close(above)
        yield descriptor
    finally:
        os.close(descriptor)


def read(root: str, path: str) -> str:
    """Empty unless it is a plain file."""
    flags = os.O_RDONLY | os.O_NOFOLLOW | os.O_NONBLOCK
    with suppress(OSError), _parent(root, path, create=False) as folder:
        descriptor = os.open(os.path.basename(path), flags, dir_fd=folder)
        try:
            if stat.S_ISREG(os.fstat(descriptor).st_mode):
                return os.fsdecode(
                    os.read(descriptor, min(os.fstat(descriptor).st_size, _LONGEST_FILE))
                )
        finally:
            os.close(descriptor)
    return ""


def write(root: str, path: str, content: str | bytes, modified_ns: int | None = None) -> None:
    draft = f".poly-{os.urandom(6).hex()}"
    with _parent(root, path, create=True) as folder:
        with open(
            os.open(draft, os.O_WRONLY | os.O_CREAT | os.O_EXCL, 0o600, dir_fd=folder), "wb"
        ) as file:
            file.write(os.fsencode(content))
            file.flush()
            if modified_ns:
                os.utime(file.fileno(), ns=(modified_ns, modified_ns))
        os.rename(draft, os.path.basename(path), src_dir_fd=folder, dst_dir_fd=folder)


def set_aside(root: str, path: str, new_name: str) -> None:
    with (
        suppress(FileNotFoundError, NotADirectoryError),
        _parent(root, path, create=False) as folder,
    ):
        os.rename(os.path.basename(path), new_name, src_dir_fd=folder, dst_dir_fd=folder)


def link_objects(git_dir: str, target: str) -> None:
    """Give the box's objects a second name in our own folder, without its alternates."""
    with _parent(git_dir, "objects/.", create=False) as objects:
        for path, _, names, folder in os.fwalk(".", dir_fd=objects):
            if path == "./pack" or len(path) == len("./ab"):
                os.makedirs(os.path.join(target, path), exist_ok=True)
                for name in names:
                    linked = os.path.join(target, path, name)
                    with suppress(FileNotFoundError):
                        os.link(name, linked, src_dir_fd=folder, follow_symlinks=False)
                        if not stat.S_ISREG(os.lstat(linked).st_mode) or name == "multi-pack-index":
                            os.unlink(linked)
