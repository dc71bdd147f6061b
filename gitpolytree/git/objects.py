"""Reading objects, and keeping copies of them outside the clone, where `git gc` cannot reach."""

import hashlib
import os
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager

from gitpolytree import files, process, temporary
from gitpolytree.git import command, commits, layout
from gitpolytree.git.handle import Git

_SHA1_LENGTH = 40


def writing_to(git: Git, folder: str) -> Git:
    """A handle that reads the clone's objects as usual, but puts new ones in this folder."""
    os.makedirs(folder, exist_ok=True)
    shared = os.path.join(layout.common_dir(git.git_dir or git.folder), "objects")
    return git.borrowing(shared).with_env(GIT_OBJECT_DIRECTORY=folder)


@contextmanager
def scratch(git: Git) -> Iterator[Git]:
    """A handle whose new objects are thrown away, for looking without changing the clone."""
    with temporary.folder() as folder:
        yield writing_to(git, folder)


def ids_of(git: Git, names: Sequence[str]) -> list[str | None]:
    """The object that each name, such as COMMIT:PATH, stands for, or None if there is none."""
    plain = [name if "\n" not in name else "-" for name in names]
    args = ("cat-file", "--batch-check=%(objectname)")
    lines = command.read(git, *args, stdin=command.one_per_line(plain)).lines
    return [None if " " in line else line for line in lines]


def sizes(git: Git, object_ids: Iterable[str]) -> dict[str, int]:
    """The size of each of these objects that exists."""
    args = ("cat-file", "--batch-check=%(objectname) %(objectsize)")
    found = {}
    for line in command.read(git, *args, stdin=command.one_per_line(object_ids)).lines:
        object_id, _, size = line.partition(" ")
        if size.isdecimal():
            found[object_id] = int(size)
    return found


def contents(git: Git, object_ids: Iterable[str]) -> Iterator[tuple[str, bytes]]:
    """Each of these objects that exists, with its bytes as git stores them."""
    with process.scratch_file() as output:
        names = command.one_per_line(object_ids)
        command.read(git, "cat-file", "--batch", stdin=names, stdout=output)
        output.seek(0)
        with open(output.fileno(), "rb", closefd=False) as buffered:
            while header := buffered.readline().split():
                if header[-1].isdigit():
                    yield header[0].decode(), buffered.read(int(header[-1]))
                    buffered.readline()


def reachable(git: Git, wanted: Iterable[str], excluded: Iterable[str]) -> list[str]:
    """The objects that the wanted ones need and the excluded lack. Missing ones are left out."""
    options = ("--objects", "--no-object-names", "--missing=allow-any", "--ignore-missing")
    selection = commits.range_input(wanted, excluded)
    return command.read(git, "rev-list", *options, "--stdin", stdin=selection).lines


def has_whole_history(git: Git, wanted: Iterable[str]) -> bool:
    """Whether every object that these need is there. A ref to any other would corrupt the clone."""
    options = ("--objects", "--quiet", "--missing=allow-promisor", "--stdin")
    names = command.one_per_line(wanted)
    result = command.attempt(git, "rev-list", *options, "--not", "--glob=refs/*", stdin=names)
    return result.code == 0


def save_pack(git: Git, object_ids: Sequence[str], folder: str) -> str | None:
    """Put these objects in an object folder of ours. Returns the new pack's name, if any."""
    if not object_ids:
        return None
    prefix = os.path.join(folder, "pack", "pack")
    os.makedirs(os.path.dirname(prefix), exist_ok=True)
    names = command.one_per_line(object_ids)
    packing = writing_to(git, folder).with_settings("pack.packSizeLimit=0")
    return f"pack-{command.run(packing, 'pack-objects', '-q', prefix, stdin=names).text}"


def copy_into_clone(git: Git, folder: str, wanted: Iterable[str]) -> None:
    """Give the clone what it needs of these objects, from an object folder of ours."""
    if not os.path.isdir(folder):
        return
    both = git.borrowing(folder)
    options = ("--objects", "--no-object-names", "--missing=allow-any", "--ignore-missing")
    args = ("rev-list", *options, "--stdin", "--not", "--glob=refs/*")
    needed = command.read(both, *args, stdin=command.one_per_line(wanted)).out
    if not needed:
        return
    with process.scratch_file() as pack:
        command.run(both, "pack-objects", "--stdout", "-q", stdin=needed, stdout=pack)
        pack.seek(0)
        command.run(git, "unpack-objects", "-q", stdin=pack)


def blob_id(content: bytes, *, like: str) -> str:
    """The id that git gives this content, in a repo that has the object `like`."""
    algorithm = "sha256" if len(like) > _SHA1_LENGTH else "sha1"
    return hashlib.new(algorithm, b"blob %d\0%s" % (len(content), content)).hexdigest()


def is_file_exactly(path: str, blob: str | None) -> bool:
    """Whether the file's very bytes are that blob, or both are absent."""
    content = files.read_bytes(path) if os.path.isfile(path) else None
    if blob is None or content is None:
        return blob is None and not os.path.lexists(path)
    return blob_id(content, like=blob) == blob
