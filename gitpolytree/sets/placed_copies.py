"""Recognising a file that we placed after it was moved or copied to another path."""

import os
import stat
from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from os.path import basename, join

from gitpolytree import files
from gitpolytree.git import objects, trees
from gitpolytree.git.trees import TreeEntry
from gitpolytree.sets import dependency_folders
from gitpolytree.sets.model import Member

# Shorter files, such as "{}", are equal by chance. Longer ones are data, and slow to read.
_TELLING_SIZES = range(8, 1 << 20)


def among_files(member: Member, placed: Sequence[str], paths: Sequence[str]) -> set[str]:
    """Those of these files of the worktree that are a placed file at another path."""
    sizes = set(_originals(member, placed).values())
    blobs = {}
    for path in paths:
        full = join(member.path, path)
        if _size(full) in sizes and not os.path.islink(full):
            blobs[path] = _blob_id(member, files.read_bytes(full) or b"")
    equal = _with_the_same_content(member, placed, list(blobs.items()), member.base_commit)
    return equal | _moved(member, placed, paths)


def among_entries(
    member: Member, placed: Sequence[str], entries: Sequence[tuple[str, TreeEntry]], base: str
) -> set[str]:
    """The same for what is staged or committed. Content that `base` has is no secret."""
    blobs = [(path, entry.object_id) for path, entry in entries]
    equal = _with_the_same_content(member, placed, blobs, base)
    return equal | _moved(member, placed, [path for path, _ in entries])


def _moved(member: Member, placed: Sequence[str], paths: Sequence[str]) -> set[str]:
    """A file keeps its name when its folder is moved, and may have been edited since."""
    names = {basename(path) for path in paths}
    gone = {
        basename(path)
        for path in _outside_dependencies(placed)
        if basename(path) in names and not os.path.lexists(join(member.path, path))
    }
    return {path for path in paths if basename(path) in gone}


def _with_the_same_content(
    member: Member, placed: Sequence[str], blobs: Sequence[tuple[str, str]], base: str
) -> set[str]:
    if not blobs:
        return set()
    secret = set()
    for original in _originals(member, placed):
        content = files.read_bytes(original) or b""
        # Git may change the line ends as it stages a file.
        secret.add(_blob_id(member, content))
        secret.add(_blob_id(member, content.replace(b"\r\n", b"\n")))

    if base and any(blob in secret for _, blob in blobs):
        secret -= secret.intersection(
            entry.object_id for _, entry in trees.each_entry(member.git, base)
        )
    return {path for path, blob in blobs if blob in secret}


def _originals(member: Member, placed: Sequence[str]) -> Mapping[str, int]:
    """The size of each placed file, in the member and in the clone, by its full path."""
    found = {}
    for path in _outside_dependencies(placed):
        for full in (join(member.path, path), join(member.clone, path)):
            if (size := _size(full)) in _TELLING_SIZES:
                found[full] = size
    return found


def _outside_dependencies(placed: Sequence[str]) -> Iterator[str]:
    return (path for path in placed if dependency_folders.NAMES.isdisjoint(path.split("/")[:-1]))


def _size(path: str) -> int:
    """0 unless it is a plain file that we may read. Reading a pipe would hang."""
    with suppress(OSError):
        facts = os.stat(path)
        if stat.S_ISREG(facts.st_mode) and os.access(path, os.R_OK):
            return facts.st_size
    return 0


def _blob_id(member: Member, content: bytes) -> str:
    return objects.blob_id(content, like=member.base_commit or member.first_commit)
