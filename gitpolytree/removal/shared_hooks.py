"""Git hooks that point into a worktree. A clone and all its worktrees run the same hooks."""

import os
import re
from os.path import join
from typing import NamedTuple

from gitpolytree import files
from gitpolytree.config.settings import Config
from gitpolytree.git import layout

_LARGEST_SCRIPT = 1024 * 1024
_END_OF_A_NAME = r"(?![^/\s\"';:)])"


class DanglingHook(NamedTuple):
    hook: str  # its path, or the name of the setting
    target: str


def _configured_folder(config: Config) -> str | None:
    """A relative core.hooksPath means another folder in each worktree, so nothing is shared."""
    folder = os.path.expanduser(config.git.get("core.hookspath", ""))
    return folder if os.path.isabs(folder) else None


def _hooks(clone: str, config: Config) -> list[str]:
    folder = _configured_folder(config) or join(layout.common_dir(clone), "hooks")
    return [join(folder, name) for name in files.names_in(folder) if not name.endswith(".sample")]


def _script(hook: str) -> str:
    is_readable = os.path.isfile(hook) and os.access(hook, os.R_OK)
    return files.read_text(hook) if is_readable and os.path.getsize(hook) < _LARGEST_SCRIPT else ""


def pointing_into(worktree: str, clone: str, config: Config) -> list[str]:
    """The hooks that are links into the worktree or name its path, or the setting that does."""
    folder = _configured_folder(config)
    if folder and files.stays_within(folder, worktree):
        return ["core.hooksPath"]

    found = []
    for hook in _hooks(clone, config):
        links_there = os.path.islink(hook) and files.is_within(os.readlink(hook), worktree)
        script = _script(hook)
        names_it = worktree in script and re.search(re.escape(worktree) + _END_OF_A_NAME, script)
        if links_there or names_it or files.stays_within(hook, worktree):
            found.append(files.shorten(hook))
    return found


def dangling(clone: str, config: Config, root: str) -> list[DanglingHook]:
    """The hooks that point into a worktree under the root that is no longer there."""
    worktree_path = re.compile(re.escape(root) + r"/[^/\s\"'.$][^/\s\"']*/[^/\s\"';:)$]+")
    targets = []
    if folder := _configured_folder(config):
        targets.append(DanglingHook("core.hooksPath", os.path.realpath(folder)))
    for hook in _hooks(clone, config):
        targets.append(DanglingHook(hook, os.path.realpath(hook)))
        named = dict.fromkeys(worktree_path.findall(_script(hook)))
        targets += [DanglingHook(hook, path) for path in named]
    return [
        each
        for each in targets
        if files.is_within(each.target, root) and not os.path.exists(each.target)
    ]
