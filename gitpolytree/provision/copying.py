"""Copying and linking the clone's ignored files into a member. Nothing is overwritten."""

import os
import stat
from collections.abc import Collection
from os.path import dirname, join
from typing import NamedTuple

from gitpolytree import files
from gitpolytree.config.keys import Sandbox
from gitpolytree.config.settings import Config
from gitpolytree.events import Events
from gitpolytree.git import head, worktrees
from gitpolytree.provision import file_choice, permissions
from gitpolytree.sets import dependency_folders, placed_files
from gitpolytree.sets.model import Member, Record


class Brought(NamedTuple):
    made: list[str]
    left_out: list[str]


def bring(
    record: Record, member: Member, config: Config, events: Events, earlier: Collection[str]
) -> Brought:
    """What was brought `earlier` is not brought again, even if it has been deleted."""
    checkout = main_checkout(member, config)
    if not checkout:
        return Brought([], [])
    chosen = file_choice.choose(member, checkout, config, events)
    links = {*chosen.to_link, *(path for path in chosen.to_copy if _is_served(checkout, path))}
    # Links among the copies come last, so that those which point at other copies find them.
    copies = sorted(chosen.to_copy, key=lambda path: os.path.islink(join(checkout, path)))

    wanted = []
    for path in (*chosen.to_link, *copies):
        source, target = join(checkout, path), join(member.path, path)
        if path in earlier or os.path.lexists(target):
            continue
        if problem := _reason_to_refuse(checkout, source, target, as_link=path in links):
            events.warn(f"{member.name}: refusing to bring {path}: {problem}")
        elif path in links or os.path.isfile(source) or os.path.islink(source):
            wanted.append(path)

    allowed = placed_files.reserve(record, member, wanted)
    for path in sorted(set(wanted) - set(allowed)):
        events.warn(f"{member.name}: not copying {path}: this branch would not ignore it")
    for path in allowed:
        _make_folders(checkout, member, dirname(path))
        if path in links:
            os.symlink(join(checkout, path), join(member.path, path))
        else:
            _copy(checkout, record, member, path)
    for path in chosen.empty_folders:
        target = join(member.path, path)
        if not os.path.lexists(target) and _has_plain_folders(target):
            _make_folders(checkout, member, path)
    return Brought(allowed, chosen.left_out)


def _is_served(checkout: str, path: str) -> bool:
    """Whether it is a file such as .env that a password manager, or a shared file, provides."""
    if not file_choice.is_usual(path):
        return False
    source = join(checkout, path)
    if os.path.isdir(source):
        return False
    return not files.stays_within(source, checkout) or files.is_pipe(source)


def main_checkout(member: Member, config: Config) -> str | None:
    """The clone itself or, if it is bare, the worktree of its default branch."""
    if not config.git_flag("core.bare"):
        return member.clone
    default = head.current_branch(member.clone)
    for worktree in worktrees.listed(member.clone_git)[1:]:
        if worktree.branch == default and os.path.isdir(worktree.path):
            return worktree.path
    return None


def _reason_to_refuse(checkout: str, source: str, target: str, *, as_link: bool) -> str | None:
    if not as_link and not files.stays_within(source, checkout):
        return "it is a link that leads outside the clone; poly.symlink would link to it"
    if not _has_plain_folders(target):
        return "on this branch, its folder is a link or a file"
    if dependency_folders.is_virtualenv(source):
        return "a virtualenv would still point at the clone"
    return None


def _has_plain_folders(target: str) -> bool:
    folder = dirname(target)
    is_behind_a_link = os.path.realpath(folder) != folder
    return not is_behind_a_link and not any(
        os.path.isfile(path) for path in files.ancestors(folder)
    )


def _make_folders(checkout: str, member: Member, innermost: str) -> None:
    for folder in reversed(list(files.ancestors(innermost))):
        target = join(member.path, folder)
        if os.path.isdir(target):
            continue
        protection = permissions.protection_of(join(checkout, folder), target)
        os.mkdir(target, stat.S_IRWXU)
        os.chmod(target, (protection.mode_for(target) & ~files.UMASK) | stat.S_IRWXU)


def _copy(checkout: str, record: Record, member: Member, path: str) -> None:
    source, target = join(checkout, path), join(member.path, path)
    if os.path.islink(source):
        # A link stays a link, to the member's own version of what it points at.
        counterpart = join(member.path, os.path.relpath(os.path.realpath(source), checkout))
        if os.path.exists(counterpart) or not os.path.isfile(source):
            os.symlink(os.path.relpath(counterpart, dirname(target)), target)
            return
        if file_choice.is_usual(path) and record.sandbox in (None, Sandbox.NONE):
            os.symlink(source, target)
            return

    protection = permissions.protection_of(source, target)
    # The draft is kept outside the worktree, where git could commit half a secret.
    files.copy_file(source, target, drafts=record.paths.generated, mode=0o600)
    os.chmod(target, protection.mode_for(target))
