"""Copying and linking the clone's ignored files into a member. Nothing is overwritten."""

import os
import stat
from os.path import dirname, join

from gitpolytree import files
from gitpolytree.config.settings import Config
from gitpolytree.events import Events
from gitpolytree.git import head, worktrees
from gitpolytree.provision import file_choice, permissions
from gitpolytree.sets import dependency_folders, placed_files
from gitpolytree.sets.model import Member, Record


def bring(record: Record, member: Member, config: Config, events: Events) -> list[str]:
    """Returns the paths that were made."""
    checkout = _main_checkout(member, config)
    if not checkout:
        return []
    chosen = file_choice.choose(member, checkout, config, events)
    # Links among the copies come last, so that those which point at other copies find them.
    copies = sorted(chosen.to_copy, key=lambda path: os.path.islink(join(checkout, path)))

    wanted = []
    for path in (*chosen.to_link, *copies):
        source, target = join(checkout, path), join(member.path, path)
        if os.path.lexists(target):
            continue
        if problem := _reason_to_refuse(checkout, source, target):
            events.warn(f"{member.name}: refusing to bring {path}: {problem}")
        elif os.path.isfile(source) or os.path.isdir(source):
            wanted.append(path)

    allowed = placed_files.reserve(record, member, wanted)
    for path in sorted(set(wanted) - set(allowed)):
        events.warn(f"{member.name}: not copying {path}: this branch would not ignore it")
    links = set(chosen.to_link)
    for path in allowed:
        _make_folders(checkout, member, dirname(path))
        if path in links:
            os.symlink(join(checkout, path), join(member.path, path))
        else:
            _copy(checkout, record, member, path)
    return allowed


def _main_checkout(member: Member, config: Config) -> str | None:
    """The clone itself or, if it is bare, the worktree of its default branch."""
    if not config.git_flag("core.bare"):
        return member.clone
    default = head.current_branch(member.clone)
    for worktree in worktrees.listed(member.clone_git)[1:]:
        if worktree.branch == default and os.path.isdir(worktree.path):
            return worktree.path
    return None


def _reason_to_refuse(checkout: str, source: str, target: str) -> str | None:
    if not files.stays_within(source, checkout):
        return "it is a link that leads outside the clone"
    folder = dirname(target)
    is_behind_a_link = os.path.realpath(folder) != folder
    if is_behind_a_link or any(os.path.isfile(path) for path in files.ancestors(folder)):
        return "on this branch, its folder is a link or a file"
    if dependency_folders.is_virtualenv(source):
        return "a virtualenv would still point at the clone"
    return None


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
        if os.path.exists(counterpart) or os.path.isdir(source):
            os.symlink(os.path.relpath(counterpart, dirname(target)), target)
            return

    protection = permissions.protection_of(source, target)
    # The draft is kept outside the worktree, where git could commit half a secret.
    files.copy_file(source, target, drafts=record.paths.generated, mode=0o600)
    os.chmod(target, protection.mode_for(target))
