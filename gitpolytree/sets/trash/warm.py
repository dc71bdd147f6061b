"""Starting a checkout from a removed worktree's untouched folders.

A copy of the index is kept from the moment a checkout ends. Any later write, chmod, link or
rename gives an inode a newer change time than that copy, so a folder with nothing newer in it
is exactly what the checkout wrote. Such folders are renamed into the new worktree, and the
entry notes how to check them out again.
"""

import os
import sys
import threading
from collections.abc import Iterator
from contextlib import suppress
from functools import cached_property
from os.path import dirname, join

from gitpolytree import files, process
from gitpolytree.config.settings import Config, xdg
from gitpolytree.errors import PolyError
from gitpolytree.git import checkout, layout
from gitpolytree.git.run import git
from gitpolytree.model import Member, Record
from gitpolytree.provision.rebuildable import DEPENDENCY_FOLDERS
from gitpolytree.sets.store import Store
from gitpolytree.sets.trash import entry as entries
from gitpolytree.sets.trash import rebuild
from gitpolytree.sets.trash.entry import Entry, Item, Rebuild

_SMALLEST_INDEX = 16_000  # about 200 files; below that, the checks cost more than they save
_RECENT_ENTRIES = 12
_UNSUITABLE = ("core.sparsecheckout", "core.splitindex", "core.ignorestat", "core.fsmonitor")


def _conditions(member: Member, config: Config) -> str | None:
    """All that shapes a checkout apart from its commit; None if it cannot be reused at all."""
    if sys.platform != "linux" or member.reference or "attr.tree" in config.git:
        return None
    if any(map(config.git_flag, _UNSUITABLE)):
        return None
    default = join(xdg("CONFIG", ".config"), "git", "attributes")
    own = os.path.expanduser(config.git.get("core.attributesfile", default))
    attributes = (
        join(layout.common_dir(member.source), "info", "attributes"),
        own,
        "/etc/gitattributes",
    )
    return ascii(
        [files.umask(), rebuild.shaping_options(config), *map(files.read_bytes, attributes)]
    )


def stamp(record: Record, member: Member, config: Config) -> None:
    """Call when the checkout has ended, before anything else may write to it."""
    index = files.read_bytes(join(layout.require_git_dir(member.path), "index")) or b""
    if len(index) >= _SMALLEST_INDEX and (conditions := _conditions(member, config)):
        pristine = record.member_state(member.name, "pristine-index")
        files.write(pristine, index)
        files.write(record.member_state(member.name, "pristine-conditions"), conditions)
        # One nanosecond back, so that a write in the same clock tick counts as newer.
        written = os.stat(pristine).st_mtime_ns - 1
        os.utime(pristine, ns=(written, written))


class Donors:
    """The recently removed worktrees, for the members of one `new` to take from in parallel."""

    def __init__(self, store: Store) -> None:
        self._store = store
        self._plans: dict[str, tuple[Entry, Item]] = {}
        self._guard = threading.Lock()
        for entry in entries.stowed(store, _RECENT_ENTRIES)[0]:
            for item in () if entry.expired or entry.half_made else entry.items:
                if item.admin and not item.rebuild and os.path.exists(_pristine(entry, item)):
                    self._plans.setdefault(item.member.source, (entry, item))

    @cached_property
    def _in_use(self) -> list[str]:
        return [path for path in _open_paths() if path.startswith(self._store.path("trash"))]

    def prefill(self, member: Member, config: Config) -> None:
        """Move in what can be reused, with an index that lets git write only the rest."""
        if member.source not in self._plans:
            return
        entry, item = self._plans.pop(member.source)
        home = entry.part("files", item)
        conditions = files.read_text(entry.part("members", item, "pristine-conditions"))
        with suppress(PolyError, OSError):  # a plain checkout is always right
            if conditions != _conditions(member, config):
                return
            if not checkout.same_attributes(member.source, item.member.start, member.start):
                return
            folders = _untouched_folders(entry, item, config)
            if not folders or any(files.is_within(path, home) for path in self._in_use):
                return
            step = Rebuild(
                "", item.member.start, folders, files.umask(), rebuild.shaping_options(config)
            )
            with self._guard, files.lock(entry.path, files.do_not_wait):
                now = entries.load(self._store, entry.name)
                if not now or now.phase != "stowed" or now.expired or item not in now.items:
                    return
                index = files.read_bytes(_pristine(entry, item)) or b""
                files.write(join(layout.require_git_dir(member.path), "index"), index)
                entries.save(now.with_item(item._replace(rebuild=(step,))))
                files.discard(join(entry.path, "size"))
                for folder in folders:
                    os.makedirs(dirname(join(member.path, folder)), exist_ok=True)
                    os.rename(join(home, folder), join(member.path, folder))


def _pristine(entry: Entry, item: Item) -> str:
    return entry.part("members", item, "pristine-index")


def _untouched_folders(entry: Entry, item: Item, config: Config) -> list[str]:
    home, pristine = entry.part("files", item), _pristine(entry, item)
    pruned = [word for name in sorted(DEPENDENCY_FOLDERS) for word in ("-o", "-name", name)]
    argv = ["find", ".", "-type", "d", "(", "-name", ".git", *pruned, ")", "-prune", "-print0"]
    newer = process.run([*argv, "-o", "-cnewer", pristine, "-print0"], cwd=home)
    if newer.code:
        return []
    options = ["-c", "core.fsmonitor=false", "--literal-pathspecs"]
    options += [f"--git-dir={entry.part('git', item)}", f"--work-tree={home}"]
    env = {"GIT_INDEX_FILE": pristine}
    changed = [path[2:] for path in newer.fields]
    if any(key.startswith("filter.") for key in config.git):
        changed += checkout.filtered_paths(home, env, [o for o in options if "literal" not in o])
    touched = {folder for path in changed for folder in files.ancestors(path)}
    found = files.walk(
        home, lambda path: path in touched and path.rpartition("/")[2] not in DEPENDENCY_FOLDERS
    )
    folders = [p for p, e in found if p not in touched and e.is_dir(follow_symlinks=False)]
    # What is inside a folder keeps its change time when that folder is moved here from elsewhere.
    if parents := sorted({folder.split("/")[0] for folder in folders if "/" in folder}):
        strangers = git(
            home, *options, "ls-files", "-z", "--others", "--directory", "--", *parents, env=env
        ).fields
        strangers += git(
            home,
            *options,
            "diff-files",
            "-z",
            "--name-only",
            "--ignore-submodules",
            "--",
            *parents,
            env=env,
        ).fields
        foreign = {path.rstrip("/") for path in strangers}
        touched = {folder for path in foreign for folder in files.ancestors(path)}
        folders = [
            f for f in folders if f not in touched and foreign.isdisjoint(files.ancestors(f))
        ]
    return folders


def _open_paths() -> Iterator[str]:
    """Every process's current folder and open files."""
    for pid in filter(str.isdecimal, os.listdir("/proc")):
        links = ["cwd", "exe"]
        with suppress(OSError):
            links += [f"fd/{number}" for number in os.listdir(f"/proc/{pid}/fd")]
        for link in links if int(pid) != os.getpid() else links[:1]:
            with suppress(OSError):
                yield os.readlink(f"/proc/{pid}/{link}")
