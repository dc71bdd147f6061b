"""Keeping the files that we put in a member, which are often secrets, from being committed.

Each one gets an entry in the member's own block of the clone's info/exclude, even if something
else ignores it today. That other rule may go with another set, or with the next rebase.
"""

import os
from collections.abc import Sequence

from gitpolytree import files
from gitpolytree.git import excludes, ignore, layout, status
from gitpolytree.sets import dependency_folders, placed_copies, setup_state
from gitpolytree.sets.model import Member, Record
from gitpolytree.sets.paths import MemberPaths

INSTALL_FOLDERS = ("node_modules", ".venv")  # what installs fill


def listed(paths: MemberPaths) -> list[str]:
    """The files that we copied, linked or wrote. Some may have been deleted since."""
    return setup_state.read_steps(paths).placed


def reserve(record: Record, member: Member, wanted: Sequence[str]) -> list[str]:
    """List and ignore files before they exist. Returns those that may now be placed.

    The others are given up again, because a `!` rule of the branch overrides info/exclude.
    """
    if not wanted:
        return []
    paths = record.paths.member(member.name)
    steps = setup_state.read_steps(paths)
    earlier_patterns = excludes.read(member.clone, member.path)

    def list_and_ignore(new: Sequence[str]) -> None:
        placed = list(dict.fromkeys([*steps.placed, *new]))
        setup_state.write_steps(paths, steps._replace(placed=placed))
        patterns = [*earlier_patterns, *(excludes.pattern_for(_entry_for(path)) for path in new)]
        excludes.write(member.clone, member.path, list(dict.fromkeys(patterns)))

    list_and_ignore(wanted)
    ignored = ignore.ignored_among(member.git.without_hooks(), wanted)
    allowed = [path for path in wanted if path in ignored]
    if len(allowed) < len(wanted):
        list_and_ignore(allowed)
    return allowed


def ignore_folder(member: Member, folder: str) -> None:
    """For a dependency folder that an install is about to fill."""
    excludes.add(member.clone, member.path, [f"{folder}/"])


def keep_ignored(record: Record, member: Member) -> None:
    """Add the entries that the member's block lacks. This runs no git command."""
    paths = record.paths.member(member.name)
    entries = [_entry_for(path) for path in listed(paths)]
    if os.path.exists(paths.installed):
        for folder in (*INSTALL_FOLDERS, *(setup_state.read_installed(paths).folders or ())):
            if files.is_folder(os.path.join(member.path, folder)):
                entries.append(f"{folder}/")
    if entries and layout.git_dir(member.clone):
        excludes.add(member.clone, member.path, entries)


def exposed(record: Record, member: Member) -> list[str]:
    """The placed files that `git add -A` would take now, also after a move or as a copy."""
    placed = listed(record.paths.member(member.name))
    if not placed:
        return []
    untracked = [path for path in status.untracked(member.git) if not path.endswith("/")]
    known = set(placed)
    elsewhere = placed_copies.among_files(member, placed, untracked)
    return [path for path in untracked if path in known or path in elsewhere]


def follow_moved_files(record: Record, member: Member, found: Sequence[str]) -> None:
    """List these as placed too, because they are placed files that went to another folder."""
    paths = record.paths.member(member.name)
    steps = setup_state.read_steps(paths)
    if new := [path for path in found if path not in steps.placed]:
        setup_state.write_steps(paths, steps._replace(placed=[*steps.placed, *new]))


def follow_moved_root(member: Member) -> None:
    """Take over the blocks that the member had under an earlier root, so that they go with it."""
    ending = member.path.split("/")[-2:]
    for owner in excludes.owners(member.clone):
        if owner == member.path or owner.split("/")[-2:] != ending or os.path.lexists(owner):
            continue
        if owner not in layout.registrations(member.clone):  # or its disk may be unplugged
            patterns = [*excludes.read(member.clone, member.path)]
            patterns += excludes.read(member.clone, owner)
            excludes.write(member.clone, member.path, list(dict.fromkeys(patterns)))
            excludes.write(member.clone, owner, ())


def _entry_for(path: str) -> str:
    """The path itself, or the dependency folder that it is in.

    An entry for each of such a folder's thousands of files would slow every `git status`.
    """
    folders = path.split("/")[:-1]
    for depth, name in enumerate(folders, start=1):
        if name in dependency_folders.NAMES:
            return "/".join(folders[:depth]) + "/"
    return path
