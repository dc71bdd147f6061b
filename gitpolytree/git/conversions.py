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
    resized: dict[str, str]  # the others whose size is not that of their blob, with that blob


def find(git: Git) -> Converted:
    """Git LFS is passed over, as it gives back exactly what it was given."""
    filters, converting = _by_attributes(git)
    converts_all = _converts_every_text(git)
    found = Converted([], {})
    if not filters and not converting and not converts_all:
        return found

    for piece in command.read_in_pieces(git, "ls-files", "-z", "--stage"):
        blobs = {}
        for field in piece.fields:
            facts, _, path = field.partition("\t")
            mode, blob, stage = facts.split(" ")
            if mode not in trees.FILE_MODES or stage != "0" or filters.get(path) == "lfs":
                continue
            if path in filters:
                found.filtered.append(path)
            elif converts_all or path in converting:
                blobs[path] = blob
        found.resized.update(_resized(git, blobs))
    return found


def _by_attributes(git: Git) -> tuple[dict[str, str], set[str]]:
    """Each tracked path's filter, and the paths that another attribute has git convert."""
    filters = {}
    converting = set()
    with process.scratch_file() as names:
        command.read(git, "ls-files", "-z", stdout=names)
        names.seek(0)
        fields = command.each_field(git, "check-attr", "-z", "--all", "--stdin", stdin=names)
        for path in fields:
            attribute, value = next(fields), next(fields)
            if attribute == "filter" and value not in ("set", "unset"):
                filters[path] = value
            elif attribute in _CONVERTING and value != "unset":
                converting.add(path)
    return filters, converting


def _resized(git: Git, blobs: dict[str, str]) -> dict[str, str]:
    on_disk = _sizes_on_disk(git.folder, blobs)
    stored = objects.sizes(git, [blobs[path] for path in on_disk]) if on_disk else {}
    return {path: blobs[path] for path, size in on_disk.items() if size != stored.get(blobs[path])}


def _converts_every_text(git: Git) -> bool:
    found = command.ask(git, "config", "--type=bool-or-str", "--get", "core.autocrlf")
    return found is not None and found.text != "false"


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
