"""Writing and removing a go.work or a Cargo config, and never one that is the user's."""

import os
from contextlib import suppress

from gitpolytree import files
from gitpolytree.git import excludes, ignore
from gitpolytree.sets import wires
from gitpolytree.sets.model import Member


def is_free(path: str, top: str) -> bool:
    """Whether we may write there. `top` is the folder that no link may lead out of."""
    is_unused = not os.path.lexists(path) or wires.is_marked(path)
    return is_unused and files.stays_within(path, top)


def hide(member: Member, *paths: str) -> bool:
    """Have git ignore these files. Says whether it does, as a `!` rule of the repo prevails."""
    names = [os.path.relpath(path, member.path) for path in paths]
    excludes.add(member.clone, member.path, names)
    return ignore.ignored_among(member.git, names) == set(names)


def write(path: str, content: str, comment: str) -> None:
    files.write_if_changed(path, wires.with_mark(content, comment))


def remove(path: str, top: str) -> None:
    if not wires.is_marked(path) or not files.stays_within(path, top):
        return
    files.discard(path)
    if path.endswith("go.work"):
        files.discard(f"{path}.sum")
    else:
        with suppress(OSError):  # the user has other files in .cargo
            os.rmdir(os.path.dirname(path))
