"""Worktrees that are inside what is being removed, but are not members. Agents make them."""

import os
from collections.abc import Iterator, Sequence
from os.path import basename, dirname, join, realpath
from typing import NamedTuple

from gitpolytree import files
from gitpolytree.config import repos
from gitpolytree.git import layout
from gitpolytree.sets import dependency_folders, repair
from gitpolytree.sets.context import Context
from gitpolytree.sets.model import Health, Member, Record
from gitpolytree.sets.paths import fold

_HOLD_PACKAGES = dependency_folders.NAMES | {"site-packages"}
_LEVELS_TO_A_PACKAGE = 2  # node_modules/@scope/name


class OtherWorktree(NamedTuple):
    name: str  # unique among the members and the others
    path: str
    clone: str
    git_dir: str
    misplaced: bool  # it was moved here by hand, so git has it at another path


def find(
    ctx: Context, record: Record, members: Sequence[Member], folders: Sequence[str]
) -> list[OtherWorktree]:
    """Those in the folders, of whatever repo, outer ones first."""
    clones = {member.clone for member in record.members}
    clones.update(repo.path for repo in repos.configured(ctx.config))

    # The clones that we know also name worktrees in places that the search passes over.
    places = {member.path for member in members}
    for clone in clones:
        if layout.git_dir(clone):
            places.update(layout.registrations(clone))
    for folder in folders:
        places.update(_with_a_git_file(folder))

    # A git dir in one of these travels with its whole clone, or with its superproject's git dir.
    moving_anyway = list(folders)
    for member in members:
        if git_dir := layout.pointed_git_dir(member.path):
            moving_anyway.append(join(git_dir, "modules"))

    found: list[OtherWorktree] = []
    taken = {fold(member.name) for member in record.members}
    for path in sorted(places):
        git_dir = _linked_git_dir(path) if _is_in(path, folders) else None
        if not git_dir or _is_in(git_dir, moving_anyway):
            continue
        if any(_is_the_member(member, path, git_dir) for member in members):
            continue
        name = _free_name(basename(path), taken)
        taken.add(fold(name))
        misplaced = realpath(layout.registered_path(git_dir) or "") != path
        found.append(OtherWorktree(name, path, layout.clone_of(path), git_dir, misplaced))
        moving_anyway.append(join(git_dir, "modules"))
    return found


def _with_a_git_file(top: str) -> Iterator[str]:
    """Each folder below that may be a linked worktree."""
    for path, entry in files.walk(top, _is_worth_entering):
        if entry.name == ".git" and not entry.is_dir(follow_symlinks=False):
            yield dirname(join(top, path))


def _is_worth_entering(path: str) -> bool:
    """Dependency folders are huge, and a worktree there would be in a package's place."""
    names = path.split("/")
    above_a_package = names[: -_LEVELS_TO_A_PACKAGE - 1]
    return names[-1] != ".git" and _HOLD_PACKAGES.isdisjoint(above_a_package)


def _is_in(path: str, folders: Sequence[str]) -> bool:
    return any(files.is_within(path, folder) for folder in folders)


def _linked_git_dir(path: str) -> str | None:
    """The git dir of the linked worktree at the path. A mere copy of one has none of its own."""
    if not files.is_folder(path) or not os.access(path, os.X_OK):
        return None
    git_dir = layout.pointed_git_dir(path)
    registered = layout.registered_path(git_dir) if git_dir else None
    if not git_dir or not registered:
        return None
    is_a_copy = realpath(registered) != path and layout.pointed_git_dir(registered) == git_dir
    return None if is_a_copy else git_dir


def _is_the_member(member: Member, path: str, git_dir: str) -> bool:
    if member.path != path:
        return False
    return member.health() is Health.OK or repair.is_registration_of(member, git_dir)


def _free_name(folder_name: str, taken: set[str]) -> str:
    stem = name = folder_name.lstrip(".")[:100] or "worktree"
    number = 1
    while fold(name) in taken:
        number += 1
        name = f"{stem}-{number}"
    return name
