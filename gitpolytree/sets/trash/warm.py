"""Starting a checkout from a removed worktree's untouched folders.

They are renamed into the new worktree, and the entry notes how to check them out again.
"""

import os
import threading
from collections.abc import Iterator
from contextlib import suppress
from os.path import basename, dirname, join

from gitpolytree import files
from gitpolytree.config.settings import Config
from gitpolytree.errors import PolyError
from gitpolytree.git import checkout, layout
from gitpolytree.git.run import git
from gitpolytree.model import Member
from gitpolytree.provision.rebuildable import DEPENDENCY_FOLDERS
from gitpolytree.sets import pristine
from gitpolytree.sets.store import Store
from gitpolytree.sets.trash import entry as entries
from gitpolytree.sets.trash.entry import Entry, Item, Rebuild

_RECENT_ENTRIES = 12


class Donors:
    """The recently removed worktrees, for the members of one `new` to take from in parallel."""

    def __init__(self, store: Store) -> None:
        self._store = store
        self._guard = threading.Lock()
        self._by_clone: dict[str, tuple[Entry, Item]] = {}
        for entry in entries.stowed(store, _RECENT_ENTRIES)[0]:
            for item in () if entry.expired or entry.half_made else entry.items:
                if item.admin and not item.rebuild and _stamp(entry, item).conditions:
                    self._by_clone.setdefault(item.member.source, (entry, item))
        trash = store.path("trash")
        self._in_use = [p for p in _open_paths() if p.startswith(trash)] if self._by_clone else []

    def prefill(self, member: Member, config: Config) -> None:
        """Move in what can be reused, with an index that lets git write only the rest."""
        if member.source not in self._by_clone:
            return
        entry, item = self._by_clone.pop(member.source)
        home, commit = entry.part("files", item), item.member.start
        with suppress(PolyError, OSError):  # a plain checkout is always right
            if (
                _stamp(entry, item).conditions == pristine.conditions(member, config)
                and not any(files.is_within(path, home) for path in self._in_use)
                and checkout.same_attributes(member.source, commit, member.start)
                and (folders := _untouched_folders(entry, item, config))
            ):
                options = checkout.shaping_options(config.git)
                self._take(
                    entry, item, Rebuild("", commit, folders, files.umask(), options), member.path
                )

    def _take(self, entry: Entry, item: Item, step: Rebuild, worktree: str) -> None:
        with self._guard, files.lock(entry.path, files.do_not_wait):
            now = entries.load(self._store, entry.name)
            if not now or now.phase != "stowed" or now.expired or item not in now.items:
                return
            index, kept = join(layout.require_git_dir(worktree), "index"), _stamp(entry, item).index
            files.copy_file(kept, index)
            entries.save(now.with_item(item._replace(rebuild=(step,))))
            files.discard(join(entry.path, "size"))
            for folder in step.paths:
                os.makedirs(dirname(join(worktree, folder)), exist_ok=True)
                os.rename(entry.part("files", item, folder), join(worktree, folder))


def _stamp(entry: Entry, item: Item) -> pristine.Stamp:
    return pristine.Stamp(entry.part("members", item))


def _untouched_folders(entry: Entry, item: Item, config: Config) -> list[str]:
    home, stamp = entry.part("files", item), _stamp(entry, item)
    if (changed := stamp.touched(home)) is None:
        return []
    options = [
        "-c",
        "core.fsmonitor=false",
        f"--git-dir={entry.part('git', item)}",
        f"--work-tree={home}",
    ]
    env = {"GIT_INDEX_FILE": stamp.index}
    if any(key.startswith("filter.") for key in config.git):
        changed += checkout.filtered_paths(home, env, options)
    # Change times miss the inside of a folder that was moved here, and writes mid-checkout.
    strangers = git(home, *options, "ls-files", "-z", "--others", "--directory", env=env).fields
    strangers += git(
        home, *options, "diff-files", "-z", "--name-only", "--ignore-submodules", env=env
    ).fields
    foreign = {path.rstrip("/") for path in strangers}
    touched = {folder for path in (*changed, *foreign) for folder in files.ancestors(path)}

    def descend(path: str) -> bool:
        return (
            path in touched
            and path not in foreign
            and basename(path) not in (".git", *DEPENDENCY_FOLDERS)
            and not os.path.lexists(join(home, path, ".git"))
        )

    return [
        p
        for p, found in files.walk(home, descend)
        if p not in touched and found.is_dir(follow_symlinks=False)
    ]


def _open_paths() -> Iterator[str]:
    """Every process's current folder and open files."""
    for pid in filter(str.isdecimal, os.listdir("/proc")):
        links = ["cwd", "exe"]
        with suppress(OSError):
            links += [f"fd/{number}" for number in os.listdir(f"/proc/{pid}/fd")]
        for link in links:
            with suppress(OSError):
                yield os.readlink(f"/proc/{pid}/{link}")
