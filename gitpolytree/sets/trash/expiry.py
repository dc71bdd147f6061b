"""Telling what can be rebuilt from what exists only in the trash, and letting the first go."""

import filecmp
import os
import stat
from contextlib import suppress
from os.path import join
from typing import NamedTuple

from gitpolytree import files, text
from gitpolytree.config.settings import Config
from gitpolytree.errors import PolyError
from gitpolytree.git import checkout, layout
from gitpolytree.git.run import attempt, git, nul_separated
from gitpolytree.provision import state
from gitpolytree.provision.rebuildable import is_rebuildable
from gitpolytree.sets import generated, readonly
from gitpolytree.sets.trash import entry as entries
from gitpolytree.sets.trash import objects, rebuild
from gitpolytree.sets.trash.entry import Entry, Item, Rebuild


class Contents(NamedTuple):
    rebuild: list[Rebuild]
    copies: list[str]
    caches: list[str]
    unique: list[str]  # what exists nowhere else, in words or as paths


def _same(one: str, other: str, ignored_bits: int = 0) -> bool:
    try:
        first, second = os.lstat(one), os.lstat(other)
    except (FileNotFoundError, NotADirectoryError):
        return False
    if first.st_mode | ignored_bits != second.st_mode | ignored_bits:
        return False
    if stat.S_ISLNK(first.st_mode):
        return os.readlink(one) == os.readlink(other)
    return stat.S_ISREG(first.st_mode) and filecmp.cmp(one, other, shallow=False)


def _unchanged(entry: Entry, item: Item) -> list[Rebuild]:
    """Check the commit out again and compare: git's idea of unchanged hides filtered content."""
    options = checkout.shaping_options(Config(item.member.source).git)
    commits = {"": item.head or ""}
    for path, below in item.submodules:
        args = (f"--git-dir={entry.part('git', item, below)}", "--work-tree=/", "rev-parse", "HEAD")
        commits[path] = git("/", *args).text
    # A filter may depend on content, such as git-lfs's, that was never pushed.
    filtered = not objects.packs(entry, item)
    lifted = 0o222 if item.member.reference else 0
    steps = []
    for submodule, commit in commits.items():
        step = Rebuild(submodule, commit, [], files.umask(), options)
        home = entry.part("files", item, submodule)
        with rebuild.checked_out(entry, item, step, filtered) as tree:
            inside = {p for p, _ in files.walk(home)}  # never through a link
            same = [
                p
                for p, e in files.walk(tree)
                if p in inside and _same(e.path, join(home, p), lifted)
            ]
        steps += [step._replace(paths=same)] if same else []
    return steps


def _caches(entry: Entry, item: Item) -> list[str]:
    """Dependency folders that git ignores, with no tracked file or nested repo in them."""
    home = entry.part("files", item)
    skip = {".git", *dict(item.submodules)}
    folders = files.walk(
        home, lambda path: path not in skip and not is_rebuildable(join(home, path))
    )
    found = [p for p, e in folders if e.is_dir(follow_symlinks=False) and is_rebuildable(e.path)]
    if not found:
        return []
    where = (f"--git-dir={entry.part('git', item)}", f"--work-tree={home}")
    args = ("-c", "core.fsmonitor=false", *where, "check-ignore", "-z", "--stdin")
    probes = {f"./{path}/.probe": path for path in found}
    ignored = [probes[p] for p in attempt(home, *args, stdin=nul_separated([*probes])).fields]
    tracked = git(home, *args[:4], "ls-files", "-z").fields
    holding = {folder for path in tracked for folder in files.ancestors(path)}
    return [
        path
        for path in ignored
        if path not in holding
        and not any(e.name == ".git" for _, e in files.walk(join(home, path)))
    ]


def survey(entry: Entry, item: Item) -> Contents:
    home, source = entry.part("files", item), item.member.source
    found = Contents([], [], [], [])
    try:
        if commits := objects.commits_only_here(entry, item):
            found.unique.append(text.count(commits, "commit"))
        if item.head and item.admin and os.path.isdir(home):
            found.rebuild.extend(_unchanged(entry, item))
            found.caches.extend(_caches(entry, item))
    except PolyError:
        found.unique.append("contents that git could not check")
    states = {
        "staged changes": item.staged,
        "a locked worktree": os.path.exists(entry.part("git", item, "locked")),
        "submodule repos": os.path.isdir(entry.part("git", item, "modules")),
        "an unfinished operation": layout.operation(entry.part("git", item), unsafe=True),
        "a sandbox's git folder": os.path.isdir(entry.part("members", item, "box")),
        "files saved by sync --abort": os.path.isdir(entry.part("members", item, "rescued")),
    }
    found.unique.extend(words for words, present in states.items() if present)
    brought = set(state.read_file(entry.part("members", item, state.STEPS)).get("brought", ()))
    known = {join(step.submodule, path) for step in found.rebuild for path in step.paths}
    known |= {".git", *(join(path, ".git") for path, _ in item.submodules), *found.caches}
    for path, child in files.walk(home, lambda path: path not in found.caches):
        if path in known:
            continue
        if child.is_dir(follow_symlinks=False):
            if not os.access(child.path, os.R_OK | os.X_OK):
                found.unique.append(f"{path}/")
        elif path in brought and not child.is_symlink() and _same(child.path, join(source, path)):
            found.copies.append(path)
        else:
            found.unique.append(path)
    return found


def stray_files(entry: Entry) -> list[str]:
    folder = join(entry.path, "folder")
    found = [path for path, child in files.walk(folder) if not child.is_dir(follow_symlinks=False)]
    strays = [path for path in found if not generated.is_ours(folder, path)]
    boxed = os.path.isdir(join(entry.path, "state", "box", "home"))
    return strays + (["a sandbox's home folder"] if boxed else [])


def expire(entry: Entry) -> Entry | None:
    """Delete what can be rebuilt, and the entry if that is all. The caller holds its lock."""
    surveys = [survey(entry, item) for item in entry.items]
    if not stray_files(entry) and not any(found.unique for found in surveys):
        entries.delete(entry.path)
        return None
    items = [
        item._replace(rebuild=(*item.rebuild, *found.rebuild), copies=(*item.copies, *found.copies))
        for item, found in zip(entry.items, surveys, strict=True)
    ]
    entry = entries.save(entry._replace(items=(*items,), expired=True))
    for item, found in zip(entry.items, surveys, strict=True):
        if item.member.reference and found.rebuild:
            readonly.unprotect(entry.part("files", item))
        tracked = [join(step.submodule, path) for step in found.rebuild for path in step.paths]
        for path in (*tracked, *found.copies, *found.caches):
            with suppress(PermissionError):
                files.remove_tree(entry.part("files", item, path))
        # Without this, the next `link` would take the dependencies for installed.
        if found.caches:
            files.discard(entry.part("members", item, state.INSTALLED))
    files.discard(join(entry.path, "size"))
    return entry
