"""What each remote last said its default branch is.

A clone's own origin/HEAD is written once, when it is cloned, and so goes out of date.
"""

import os
import time

from gitpolytree import files, hashing
from gitpolytree.sets.store import Store

_FRESH_SECONDS = 24 * 3600


def _file(store: Store, clone: str, remote: str) -> str:
    return os.path.join(store.paths.default_branches, hashing.digest(clone, remote)[:32])


def remembered(store: Store, clone: str, remote: str) -> str | None:
    return files.read_text(_file(store, clone, remote)) or None


def is_due(store: Store, clone: str, remote: str) -> bool:
    """Whether the next fetch should ask again."""
    age = time.time() - files.modified(_file(store, clone, remote))
    return not 0 <= age < _FRESH_SECONDS


def remember(store: Store, clone: str, remote: str, branch: str | None) -> None:
    """None says that the remote was asked, and named no branch."""
    if os.path.isdir(store.paths.private):  # a first dry run must not make the root
        files.write(_file(store, clone, remote), branch or "")
