"""The content behind Git LFS pointers, which `git lfs prune` deletes once no ref needs it."""

import os
import re
from collections.abc import Sequence

from gitpolytree import files
from gitpolytree.git import command, layout, objects
from gitpolytree.git.handle import Git

_POINTER = re.compile(rb"version https://\S+\n(?:ext-.*\n)*oid sha256:([0-9a-f]{64})\n")
_LARGEST_POINTER = 1024


def _storage(clone: Git) -> str:
    configured = command.ask(clone, "config", "--get", "lfs.storage")
    folder = configured.text if configured else "lfs"
    return os.path.join(layout.common_dir(clone.folder), folder, "objects")


def save(clone: Git, object_ids: Sequence[str], folder: str) -> None:
    """Put the content that any pointers among these objects stand for in a folder of ours."""
    storage = _storage(clone)
    if not os.path.isdir(storage):
        return
    sizes = objects.sizes(clone, object_ids)
    small = [object_id for object_id, size in sizes.items() if size < _LARGEST_POINTER]
    for _, content in objects.contents(clone, small):
        if pointer := _POINTER.match(content):
            digest = pointer[1].decode()
            path = os.path.join(digest[:2], digest[2:4], digest)
            _share(os.path.join(storage, path), os.path.join(folder, path))


def copy_into_clone(clone: Git, folder: str) -> None:
    """Give the clone what `save` kept."""
    if not os.path.isdir(folder):
        return
    storage = _storage(clone)
    for path, entry in files.walk(folder):
        if not entry.name.startswith("."):
            _share(entry.path, os.path.join(storage, path))


def _share(source: str, target: str) -> None:
    """These files never change, so a hard link is as good as a copy."""
    if not os.path.isfile(source) or os.path.exists(target):
        return
    os.makedirs(os.path.dirname(target), exist_ok=True)
    try:
        os.link(source, target)
    except OSError:
        files.copy_file(source, target)
