"""Reading and writing in folders that a sandboxed agent controls. No link is ever followed.

Each function takes a `root` that the agent cannot replace, and a relative path below it.
"""

import os
import shutil
import stat
from collections.abc import Iterator
from contextlib import contextmanager, suppress

_OPEN_FOLDER = os.O_RDONLY | os.O_DIRECTORY | os.O_NOFOLLOW
_OPEN_TO_READ = os.O_RDONLY | os.O_NOFOLLOW | os.O_NONBLOCK  # a named pipe must not block us
_OPEN_NEW = os.O_WRONLY | os.O_CREAT | os.O_EXCL
_LONGEST_FILE = 64 << 20


@contextmanager
def _parent(root: str, path: str, *, create: bool = False) -> Iterator[int]:
    """The descriptor of the folder that holds the path, reached one name at a time."""
    descriptor = os.open(root, _OPEN_FOLDER)
    try:
        for name in path.split("/")[:-1]:
            if create:
                with suppress(FileExistsError):
                    os.mkdir(name, dir_fd=descriptor)
            above = descriptor
            descriptor = os.open(name, _OPEN_FOLDER, dir_fd=above)
            os.close(above)
        yield descriptor
    finally:
        os.close(descriptor)


def read(root: str, path: str) -> str:
    """The text is empty unless it is a plain file."""
    with suppress(OSError), _parent(root, path) as folder:
        descriptor = os.open(os.path.basename(path), _OPEN_TO_READ, dir_fd=folder)
        try:
            facts = os.fstat(descriptor)
            if stat.S_ISREG(facts.st_mode):
                return os.fsdecode(os.read(descriptor, min(facts.st_size, _LONGEST_FILE)))
        finally:
            os.close(descriptor)
    return ""


def files_below(root: str, folder: str) -> list[str]:
    """Their paths from that folder, at any depth. There are none unless it is a real folder."""
    found = []
    with suppress(OSError), _parent(root, f"{folder}/.") as top:
        for path, _, names, _ in os.fwalk(".", dir_fd=top):
            found += [os.path.normpath(os.path.join(path, name)) for name in names]
    return sorted(found)


def write(
    root: str,
    path: str,
    content: str | bytes,
    modified_ns: int | None = None,
    *,
    executable: bool = False,
) -> None:
    mode = 0o700 if executable else 0o600
    draft = f".poly-{os.urandom(6).hex()}"
    with _parent(root, path, create=True) as folder:
        with open(os.open(draft, _OPEN_NEW, mode, dir_fd=folder), "wb") as file:
            file.write(os.fsencode(content))
            file.flush()
            if modified_ns:
                os.utime(file.fileno(), ns=(modified_ns, modified_ns))
        os.rename(draft, os.path.basename(path), src_dir_fd=folder, dst_dir_fd=folder)


def rename(root: str, path: str, new_name: str) -> None:
    """Give it another name in the same folder, if it is there."""
    with suppress(FileNotFoundError, NotADirectoryError), _parent(root, path) as folder:
        os.rename(os.path.basename(path), new_name, src_dir_fd=folder, dst_dir_fd=folder)


def remove(root: str, path: str) -> None:
    """Delete a file, a link or a folder, if it is there."""
    name = os.path.basename(path)
    with suppress(FileNotFoundError, NotADirectoryError), _parent(root, path) as folder:
        if stat.S_ISDIR(os.lstat(name, dir_fd=folder).st_mode):
            shutil.rmtree(name, dir_fd=folder)
        else:
            os.unlink(name, dir_fd=folder)


def clear_way(root: str, path: str) -> None:
    """Move aside what would stop `write`: a folder at the path, or anything else above it."""
    names = path.split("/")
    for depth in range(1, len(names) + 1):
        part = "/".join(names[:depth])
        with suppress(FileNotFoundError), _parent(root, part) as folder:
            is_folder = stat.S_ISDIR(os.lstat(names[depth - 1], dir_fd=folder).st_mode)
            if is_folder == (part == path):
                rename(root, part, f"{names[depth - 1]}.moved-{os.urandom(3).hex()}")


def symlink(root: str, path: str, target: str) -> None:
    """Make a link, unless something is there already."""
    with suppress(FileExistsError, NotADirectoryError), _parent(root, path, create=True) as folder:
        os.symlink(target, os.path.basename(path), dir_fd=folder)


def link_objects(git_dir: str, target: str) -> None:
    """Hard-link the loose objects and packs into a folder of ours, leaving out the alternates."""
    with _parent(git_dir, "objects/.") as objects:
        for path, _, names, descriptor in os.fwalk(".", dir_fd=objects):
            holds_loose_objects = len(path) == len("./ab")
            if not (holds_loose_objects or path == "./pack"):
                continue
            os.makedirs(os.path.join(target, path), exist_ok=True)
            for name in names:
                if name != "multi-pack-index":
                    _link_plain_file(descriptor, name, os.path.join(target, path, name))


def _link_plain_file(folder: int, name: str, target: str) -> None:
    """The kind of file is checked on our side, where the agent can no longer swap it."""
    with suppress(FileNotFoundError):
        os.link(name, target, src_dir_fd=folder, follow_symlinks=False)
        if not stat.S_ISREG(os.lstat(target).st_mode):
            os.unlink(target)
