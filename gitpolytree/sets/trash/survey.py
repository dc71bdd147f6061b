"""Telling what exists only in the trash from what can be had again."""

import os
from collections.abc import Callable, Collection, Sequence
from os.path import join
from typing import NamedTuple

from gitpolytree import files, text
from gitpolytree.errors import InterruptError, PolyError
from gitpolytree.git import commits, head
from gitpolytree.git.commits import Commit
from gitpolytree.git.handle import Git
from gitpolytree.sets import dependency_folders, generated, install_times, placed_files, wires
from gitpolytree.sets.install_times import Period
from gitpolytree.sets.trash import kept_objects, tool_output, tracked_files
from gitpolytree.sets.trash.entry_types import Rebuild, TrashedWorktree, TrashEntry
from gitpolytree.sets.trash.tool_output import Sorted

# Gives those of a worktree's commits whose change has reached its base.
FindMerged = Callable[[Git, TrashedWorktree], list[Commit]]


class Survey(NamedTuple):
    unique: list[str]  # what exists nowhere else, in words or as paths
    rebuild: list[Rebuild]
    tool_output: list[str]  # dependencies and caches that can go


def of_worktree(entry: TrashEntry, item: TrashedWorktree, find_merged: FindMerged) -> Survey:
    """If git cannot say what is tracked, nothing can go."""
    home, state = entry.paths.files(item.name), entry.paths.member(item.name)
    unique = []
    compared = None
    try:
        if lost := _commits_only_here(entry, item, find_merged):
            unique.append(text.count(len(lost), "commit"))
        if item.git_dir and not item.foreign_files:
            compared = tracked_files.compare(entry, item)
    except InterruptError:
        raise
    except (PolyError, OSError):
        unique.append("contents that git could not check")
    unique += _unique_state(entry, item)

    tracked = compared.tracked if compared else set()
    sorted_files = _sort_files(home, tracked, install_times.read(state))
    not_unique = set()
    if compared:
        not_unique = compared.unchanged | {join(path, ".git") for path in ("", *item.submodules)}
    for path in placed_files.listed(state):
        if _equals_the_clones(join(home, path), join(item.member.clone, path)):
            not_unique.add(path)
    not_unique |= set(filter(tool_output.is_huskys, sorted_files.stays))
    not_unique |= wires.made_by_wiring(state, home, sorted_files.stays)
    unique += [path for path in sorted_files.stays if path not in not_unique]

    if not compared:
        return Survey(unique, [], [])
    return Survey(unique, compared.rebuild, sorted_files.can_go)


def of_the_rest(entry: TrashEntry) -> Survey:
    """What the set's folder and its private state hold, apart from the worktrees."""
    paths = entry.paths.set
    sorted_files = _sort_files(paths.folder, set(), ())
    unique = [path for path in sorted_files.stays if not generated.is_ours(paths.folder, path)]
    if os.path.isdir(paths.sandbox_home):
        unique.append("a sandbox's home folder")
    if _sort_files(paths.leftovers, set(), ()).stays:
        unique.append("leftovers that a restore moved out of the way")
    return Survey(unique, [], sorted_files.can_go)


def _commits_only_here(
    entry: TrashEntry, item: TrashedWorktree, find_merged: FindMerged
) -> list[Commit]:
    """Those that no ref has, without merged ones and their copies from before a rebase."""
    if not os.path.isdir(entry.paths.objects(item.name)):
        return []
    git = kept_objects.clone_git(entry, item)
    on_no_ref = commits.on_no_ref(git, kept_objects.named_in_trash(entry, item))
    if not on_no_ref:
        return []
    merged = {commit.identity for commit in find_merged(git, item)}
    return [commit for commit in on_no_ref if commit.identity not in merged]


def _unique_state(entry: TrashEntry, item: TrashedWorktree) -> list[str]:
    git_dir, state = entry.paths.git_dir(item.name), entry.paths.member(item.name)
    is_present = {
        "staged changes": item.staged,
        "a locked worktree": os.path.exists(join(git_dir, "locked")),
        "submodule repos": os.path.isdir(join(git_dir, "modules")),
        "an unfinished operation": head.operation_by_files(git_dir) is not None,
        "a sandbox's git folder": os.path.isdir(state.sandbox),
        "files saved by sync --abort": os.path.isdir(state.rescued),
    }
    return [words for words in is_present if is_present[words]]


def _equals_the_clones(copy: str, original: str) -> bool:
    if os.path.islink(copy) and os.readlink(copy) == original:
        return True
    return tracked_files.is_same_file(copy, original)


def _sort_files(top: str, tracked: Collection[str], installs: Sequence[Period]) -> Sorted:
    """Sort all below `top` into what a tool provably wrote, and the rest."""
    holds_tracked = {folder for path in tracked for folder in files.ancestors(path)}

    def is_a_tools(path: str) -> bool:
        if path in holds_tracked:
            return False
        return dependency_folders.is_dependency_or_cache(join(top, path))

    def is_ordinary(path: str) -> bool:
        return os.path.basename(path) != ".git" and not is_a_tools(path)

    found = Sorted([], [])
    for path, child in files.walk(top, is_ordinary):
        if not child.is_dir(follow_symlinks=False):
            if child.name == tool_output.FINDER_FILE and path not in holds_tracked:
                found.can_go.append(path)
            else:
                found.stays.append(path)
        elif child.name == ".git" or not os.access(child.path, os.R_OK | os.X_OK):
            found.stays.append(f"{path}/")
        elif is_a_tools(path):
            inside = tool_output.sort_folder(top, path, installs)
            found.can_go.extend(inside.can_go)
            found.stays.extend(inside.stays)
    return Sorted(found.can_go, sorted(found.stays))
