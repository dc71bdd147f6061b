"""The stored installs of one root.

installs/KEY/about.json    what it is; the file's time says when it was last used
installs/KEY/items.json    every file in it
installs/KEY/tree/         the copy that was taken after the install; it never changes
installs/KEY/spare/        a second copy, which the next set takes by renaming it
installs/drafts/NAME/      work in progress, locked by its process

All comes and goes by one rename, so nobody waits for anybody. Whoever reads a tree checks it.
"""

import os
import shutil
import time
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from os.path import dirname, join
from typing import NamedTuple

from gitpolytree import files, locks
from gitpolytree.provision.reuse.trees import DamagedError, Item
from gitpolytree.sets import stored
from gitpolytree.sets.paths import RootPaths

MOST_ENTRIES = 12
MOST_BYTES = 5 * 2**30
MOST_IDLE_DAYS = 14
_LEFT_FREE_BYTES = 2 * 2**30
_BLOCK_BYTES = 4096
_SECONDS_TO_LOCK = 10  # a draft is made first, and then locked
_DRAFTS = "drafts"


class InstallPaths(NamedTuple):
    top: str

    @property
    def about(self) -> str:
        return join(self.top, "about.json")

    @property
    def items(self) -> str:
        return join(self.top, "items.json")

    @property
    def tree(self) -> str:
        return join(self.top, "tree")

    @property
    def spare(self) -> str:
        return join(self.top, "spare")


class StoredInstall(NamedTuple):
    paths: InstallPaths
    repo: str
    folders: list[str]
    size: int  # of one copy
    last_used: float

    @property
    def size_on_disk(self) -> int:
        return self.size * (2 if os.path.isdir(self.paths.spare) else 1)

    def read_items(self) -> list[Item]:
        def build(fields: stored.Fields) -> list[Item]:
            return [Item(*row) for row in fields.list_of("items", list)]

        with suppress(TypeError):
            if items := stored.read_cache(self.paths.items, build):
                return items
        raise DamagedError("the stored listing cannot be read")


def size_of(items: Sequence[Item]) -> int:
    """In whole blocks, as most of the files are small."""
    return sum((item.size // _BLOCK_BYTES + 1) * _BLOCK_BYTES for item in items)


def describe(paths: InstallPaths, repo: str, folders: Sequence[str], items: Sequence[Item]) -> None:
    stored.write(paths.items, {"items": items})
    stored.write(paths.about, {"repo": repo, "folders": folders, "size": size_of(items)})


class InstallStore:
    def __init__(self, root: str) -> None:
        self.root = root
        self.folder = join(RootPaths(root).private, "installs")
        self._drafts = join(self.folder, _DRAFTS)

    def paths(self, key: str) -> InstallPaths:
        return InstallPaths(join(self.folder, key))

    def find(self, key: str) -> StoredInstall | None:
        paths = self.paths(key)

        def build(fields: stored.Fields) -> StoredInstall | None:
            size = fields.optional("size", int)
            if size is None or fields.get("format", int) != stored.FORMAT:
                return None
            repo, folders = fields.get("repo", str), fields.list_of("folders", str)
            return StoredInstall(paths, repo, folders, size, files.modified(paths.about))

        return stored.read_cache(paths.about, build)

    def _keys(self) -> list[str]:
        return [name for name in files.names_in(self.folder) if name != _DRAFTS]

    def entries(self) -> list[StoredInstall]:
        """The one that was used last comes first."""
        found = [entry for key in self._keys() if (entry := self.find(key))]
        return sorted(found, key=lambda entry: -entry.last_used)

    def has_room_for(self, size: int) -> bool:
        """The last of the disk is left for the user's own work."""
        return shutil.disk_usage(dirname(self.folder)).free - size >= _LEFT_FREE_BYTES

    @contextmanager
    def draft(self) -> Iterator[str]:
        """A folder that is deleted afterwards, or by `trim` if we are killed."""
        for folder in (self.folder, self._drafts):
            with suppress(FileExistsError):
                os.mkdir(folder, 0o700)  # not its parents, in case the root has been deleted
        draft = join(self._drafts, os.urandom(8).hex())
        os.mkdir(draft, 0o700)
        with locks.hold(draft):
            try:
                yield draft
            finally:
                with suppress(OSError):
                    files.remove_tree(draft)

    def discard(self, path: str) -> None:
        """It first goes out of sight, so that nobody finds half of it."""
        with suppress(OSError):
            try:
                with self.draft() as draft:
                    os.rename(path, join(draft, "discarded"))
            except OSError:  # on a full disk, not even a folder can be made
                files.remove_tree(path)

    def trim(self) -> None:
        """Delete what crashes have left, and what is beyond the limits."""
        for name in files.names_in(self._drafts):
            draft = join(self._drafts, name)
            if time.time() - files.modified(draft) < _SECONDS_TO_LOCK:
                continue
            with suppress(OSError), locks.hold_if_free(draft) as is_abandoned:
                if is_abandoned:
                    files.remove_tree(draft)
        for key in self._keys():
            if not self.find(key):
                self.discard(self.paths(key).top)

        kept = total = 0
        for entry in self.entries():
            is_idle = time.time() - entry.last_used > MOST_IDLE_DAYS * 86400
            total += 2 * entry.size  # each may come to have a spare
            if is_idle or kept == MOST_ENTRIES or total > MOST_BYTES or not self.has_room_for(0):
                self.discard(entry.paths.top)
            else:
                kept += 1
