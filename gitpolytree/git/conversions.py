"""Files that git converts on their way in, so that it can call one clean and lack some of it."""

import filecmp
import os
import stat
from collections.abc import Sequence
from typing import NamedTuple

from gitpolytree import temporary
from gitpolytree.git import command, objects, trees
from gitpolytree.git.handle import Git

_CONVERTING = ("text", "eol", "crlf", "ident", "working-tree-encoding")


class Converted(NamedTuple):
    filtered: list[str]  # a clean filter may take anything out of these
    resized: dict[str, str]  # the others whose size is not that of their blob, with that blob


def find(git: Git) -> Converted:
    """Git LFS is passed over, as it gives back exactly what it was given."""
    blobs = {}
    for field in command.read(git, "ls-files", "-z", "--stage").fields:
        facts, _, path = field.partition("\t")
        mode, blob, stage = facts.split(" ")
        if mode in trees.FILE_MODES and stage == "0":
            blobs[path] = blob

    names = command.nul_separated(blobs)
    fields = command.read(git, "check-attr", "-z", "--all", "--stdin", stdin=names).fields
    filters = {}
    converting = set(blobs) if _converts_every_text(git) else set()
    for path, attribute, value in zip(fields[::3], fields[1::3], fields[2::3], strict=False):
        if attribute == "filter" and value not in ("set", "unset"):
            filters[path] = value
        elif attribute in _CONVERTING and value != "unset":
            converting.add(path)

    on_disk = _sizes_on_disk(git.folder, converting - filters.keys())
    stored = objects.sizes(git, [blobs[path] for path in on_disk]) if on_disk else {}
    return Converted(
        filtered=[path for path, name in filters.items() if name != "lfs"],
        resized={
            path: blobs[path] for path, size in on_disk.items() if size != stored.get(blobs[path])
        },
    )


def _converts_every_text(git: Git) -> bool:
    found = command.ask(git, "config", "--type=bool-or-str", "--get", "core.autocrlf")
    return found is not None and found.text != "false"


def _sizes_on_disk(worktree: str, paths: set[str]) -> dict[str, int]:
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
