"""Proving that a dependency or cache folder holds only what a tool wrote. In doubt, it stays."""

import fnmatch
import os
from collections.abc import Sequence
from os.path import basename, dirname, join
from typing import NamedTuple

from gitpolytree import files
from gitpolytree.sets import dependency_folders, wires
from gitpolytree.sets.install_times import Period
from gitpolytree.sets.trash import virtualenv

FINDER_FILE = ".DS_Store"

# A package manager writes these in node_modules at each run, even if it installs nothing.
_INSTALL_NOTES = (
    ".package-lock.json",
    ".modules.yaml",
    ".pnpm-workspace-state.json",
    ".pnpm-workspace-state-v1.json",
    ".yarn-integrity",
    ".yarn-state.yml",
)
# Tools go on writing these long after the install.
_CACHES_AT_THE_TOP = (".cache", ".vite", ".vite-temp", ".vitest")
_CACHES_AT_ANY_DEPTH = ("__pycache__", FINDER_FILE)

# The files that tools put at the top of a cache folder. Any other may be a person's.
_IN_ANY_CACHE = ("CACHEDIR.TAG", ".gitignore", FINDER_FILE, ".rustc_info.json")
_IN_THIS_CACHE = {
    "__pycache__": ("*.pyc", "*.pyo", "*.nbc", "*.nbi"),
    ".gradle": ("file-system.probe",),
    ".mypy_cache": ("missing_stubs",),
    ".next": ("*manifest.json", "*.nft.json", "BUILD_ID", "package.json", "trace*", "export-*"),
    ".nuxt": ("*.d.ts", "*.mjs", "tsconfig*.json", "nuxt.json"),
    ".parcel-cache": ("*.mdb", "*Graph*", "snapshot-*"),
    ".pytest_cache": ("README.md",),
    ".svelte-kit": ("*.d.ts", "tsconfig.json"),
    ".turbo": ("turbo-*.log",),
}


class Sorted(NamedTuple):
    """Paths relative to a worktree. A folder that stays ends in a slash."""

    can_go: list[str]
    stays: list[str]


def is_huskys(path: str) -> bool:
    """Husky writes all of .husky/_ anew at each install."""
    return "/.husky/_/" in f"/{path}/"


def sort_folder(top: str, path: str, installs: Sequence[Period]) -> Sorted:
    """Judge the dependency or cache folder at `path`. `installs` are when ours ran."""
    folder = join(top, path)
    try:
        if not dependency_folders.is_dependency(folder):
            return _sort_cache(top, path)
        if dependency_folders.is_virtualenv(folder):
            can_go = virtualenv.holds_only_its_own(folder)
        else:
            can_go = _is_as_installed(folder, installs)
    except OSError:
        can_go = False
    return Sorted([path], []) if can_go else Sorted([], [f"{path}/"])


def _sort_cache(top: str, path: str) -> Sorted:
    patterns = (*_IN_ANY_CACHE, *_IN_THIS_CACHE.get(basename(path), ()))
    found = Sorted([], [])
    for name in os.listdir(join(top, path)):
        child = join(path, name)
        is_folder = files.is_folder(join(top, child))
        if is_folder and (name == ".git" or _holds_a_repo(join(top, child))):
            found.stays.append(f"{child}/")
        elif is_folder or any(fnmatch.fnmatchcase(name, pattern) for pattern in patterns):
            found.can_go.append(child)
        else:
            found.stays.append(child)
    return found if found.stays else Sorted([path], [])


def _holds_a_repo(folder: str) -> bool:
    return any(entry.name == ".git" for _, entry in files.walk(folder))


def _is_inner_cache(path: str) -> bool:
    return path in _CACHES_AT_THE_TOP or basename(path) in _CACHES_AT_ANY_DEPTH


def _is_as_installed(folder: str, installs: Sequence[Period]) -> bool:
    """Whether nothing in it was added, edited or moved in, other than during our installs."""
    if not installs:
        return False

    def is_during_an_install(time: int) -> bool:
        return any(each.start <= time <= each.end for each in installs)

    found = dict(files.walk(folder, lambda path: not _is_inner_cache(path)))
    holds_a_cache = {dirname(path) for path in found if _is_inner_cache(path)}
    wired = wires.changed_by_wiring(folder)
    notes = (*_INSTALL_NOTES, wires.OWN_FOLDER, wires.node_links_file(""))
    for path, entry in found.items():
        if _is_inner_cache(path) or path in notes:
            continue
        facts = entry.stat(follow_symlinks=False)
        if max(facts.st_mtime, facts.st_ctime) <= wired.get(path, 0):
            continue
        if entry.name == ".git":
            return False
        if entry.is_dir(follow_symlinks=False):
            if not os.access(entry.path, os.R_OK | os.X_OK):
                return False
            # Making a cache in a folder sets both of its times. Moving it sets only one.
            if path in holds_a_cache and facts.st_ctime_ns == facts.st_mtime_ns:
                continue

        # A file from an archive or a store has an older time than the install that brought it.
        if facts.st_mtime_ns >= installs[0].start and not is_during_an_install(facts.st_mtime_ns):
            return False
        # A shared file's ctime changes whenever another install links to it.
        is_shared = facts.st_nlink > 1 and not entry.is_dir(follow_symlinks=False)
        if not is_shared and not is_during_an_install(facts.st_ctime_ns):
            return False
    return os.access(folder, os.R_OK | os.X_OK)
