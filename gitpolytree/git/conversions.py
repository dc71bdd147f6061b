"""Files that git converts on their way in, so that it can call one clean and lack some of it."""

import filecmp
import os
import stat
from collections.abc import Iterable, Sequence
from typing import NamedTuple

from gitpolytree import process, temporary
from gitpolytree.git import command, objects, trees
from gitpolytree.git.handle import Git

_CONVERTING = ("text", "eol", "crlf", "ident", "working-tree-encoding")


class Converted(NamedTuple):
    filtered: list[str]  # a clean filter may take anything out of these
    doubtful: dict[str, str]  # the others that a checkout may write differently, with their blob


class _Attributes(NamedTuple):
    filters: dict[str, str]  # by path
    converted: set[str]  # the paths that another attribute has git convert
    with_crlf: set[str]  # those of them that a checkout gives CRLF


def find(git: Git) -> Converted:
    """Git LFS is passed over, as it gives back exactly what it was given."""
    attributes = _read_attributes(git)
    autocrlf = _autocrlf(git)
    found = Converted([], {})
    if not attributes.filters and not attributes.converted and autocrlf == "false":
        return found

    for piece in command.read_in_pieces(git, "ls-files", "-z", "--stage"):
        blobs = {}
        for field in piece.fields:
            facts, _, path = field.partition("\t")
            mode, blob, stage = facts.split(" ")
            if mode not in trees.FILE_MODES or stage != "0":
                continue
            if path in attributes.filters:
                if attributes.filters[path] != "lfs":
                    found.filtered.append(path)
            elif autocrlf == "true" or path in attributes.with_crlf:
                found.doubtful[path] = blob  # even one that equals its blob would come back changed
            elif autocrlf == "input" or path in attributes.converted:
                blobs[path] = blob
        found.doubtful.update(_resized(git, blobs))
    return found


def _read_attributes(git: Git) -> _Attributes:
    found = _Attributes({}, set(), set())
    with process.scratch_file() as names:
        command.read(git, "ls-files", "-z", stdout=names)
        names.seek(0)
        fields = command.each_field(git, "check-attr", "-z", "--all", "--stdin", stdin=names)
        for path in fields:
            attribute, value = next(fields), next(fields)
            if attribute == "filter" and value not in ("set", "unset"):
                found.filters[path] = value
            elif attribute in _CONVERTING and value != "unset":
                found.converted.add(path)
            if (attribute, value) == ("eol", "crlf"):
                found.with_crlf.add(path)
    return found


def _resized(git: Git, blobs: dict[str, str]) -> dict[str, str]:
    on_disk = _sizes_on_disk(git.folder, blobs)
    stored = objects.sizes(git, [blobs[path] for path in on_disk]) if on_disk else {}
    return {path: blobs[path] for path, size in on_disk.items() if size != stored.get(blobs[path])}


def _autocrlf(git: Git) -> str:
    found = command.ask(git, "config", "--type=bool-or-str", "--get", "core.autocrlf")
    return found.text.lower() if found else "false"


def _sizes_on_disk(worktree: str, paths: Iterable[str]) -> dict[str, int]:
    sizes = {}
    for path in paths:
        try:
            found = os.lstat(f"{worktree}/{path}")
        except OSError:
            continue
        if stat.S_ISREG(found.st_mode):
            sizes[path] = found.st_size
    return sizes


def as_checked_out(git: Git, paths: Sequence[str]) -> list[str]:
    """Those of these files that a checkout would write again byte for byte."""
    if not paths:
        return []
    with temporary.folder() as folder:
        options = (f"--prefix={folder}/", "--ignore-skip-worktree-bits", "-z", "--stdin")
        names = command.nul_separated(paths)
        command.attempt(git.without_hooks(), "checkout-index", *options, stdin=names)
        return filecmp.cmpfiles(git.folder, folder, paths, shallow=False)[0]
