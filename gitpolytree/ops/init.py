"""Write repos, found on disk or in polytree's config, to git config."""

import os
import shutil
from collections.abc import Sequence
from typing import NamedTuple

from gitpolytree import files, text
from gitpolytree.config import polytree_import, repos
from gitpolytree.config.changes import ConfigChange, RepoList
from gitpolytree.config.repos import Repo
from gitpolytree.config.settings import expand_path
from gitpolytree.errors import NotFoundError, UsageError
from gitpolytree.git import config as git_config
from gitpolytree.git import layout
from gitpolytree.sets import dependency_folders
from gitpolytree.sets.context import Context
from gitpolytree.sets.stored import Json
from gitpolytree.terminals.registry import ORCA

_DEPTH = 3
_FOLDER_HINT = "name the folder that holds your clones"


class InitRequest(NamedTuple):
    folders: Sequence[str] = ()
    from_polytree: bool = False
    file: str | None = None  # by default, the user's global git config
    dry_run: bool = False


def run(ctx: Context, request: InitRequest) -> list[ConfigChange]:
    """Returns what was written, which leaves out whatever git config had already."""
    if request.from_polytree and request.folders:
        raise UsageError("--from-polytree takes no folders", "run `git poly init DIR` afterwards")
    changes = _from_polytree(ctx) if request.from_polytree else _from_folders(ctx, request.folders)

    for change in changes:
        _require_writable(change)
    if not request.dry_run:
        file = expand_path(request.file, ctx.cwd) if request.file else None
        for change in changes:
            git_config.write(file, change.key, change.value, repeats=change.repeats)
    return changes


def _require_writable(change: ConfigChange) -> None:
    """Git takes these as arguments. One that cannot be must not stop us halfway."""
    for word in (change.key, change.value):
        if b"\0" in os.fsencode(word):  # this also raises if the locale cannot encode it
            raise UsageError(f"{word!r} cannot be written to git config", "take the NUL out")


def _from_folders(ctx: Context, folders: Sequence[str]) -> list[ConfigChange]:
    found: list[Repo] = []
    for typed in folders or ["."]:
        folder = os.path.realpath(expand_path(typed, ctx.cwd))
        if not os.path.isdir(folder):
            raise NotFoundError(f"there is no folder {typed}", _FOLDER_HINT)
        if layout.git_dir(folder):
            found += repos.nearby(folder)
        else:
            found += _search(ctx, folder, _DEPTH) or repos.nearby(folder)
    if not found:
        where = text.listing(folders) or "this folder"
        raise NotFoundError(f"no repo within {_DEPTH} levels of {where}", _FOLDER_HINT)

    repo_list = RepoList(ctx.config)
    for repo in found:
        repo_list.add(repo)
    return repo_list.changes


def _search(ctx: Context, folder: str, depth: int) -> list[Repo]:
    if layout.git_dir(folder):
        return [Repo.at(layout.clone_of(folder))]
    if depth == 0 or folder == ctx.store.root:
        return []

    found = []
    for name in files.names_in(folder):
        if name.startswith(".") or name in dependency_folders.NAMES:
            continue
        path = os.path.join(folder, name)
        if os.path.isdir(path) and os.access(path, os.R_OK | os.X_OK):
            found += _search(ctx, path, depth - 1)
    return found


def _from_polytree(ctx: Context) -> list[ConfigChange]:
    orca_installed = shutil.which(ORCA.argv[0]) is not None
    imported = polytree_import.read(ctx.config, orca_installed=orca_installed)
    for warning in imported.warnings:
        ctx.events.warn(warning)

    present: dict[str, list[str]] = {}
    for setting in ctx.config.settings:
        present.setdefault(setting.name.casefold(), []).append(setting.value)

    changes = []
    for change in imported.changes:
        old_values = present.get(change.key.casefold(), [])
        if change.value in old_values:
            continue
        if old_values and not change.repeats:
            ctx.events.warn(f"{change.key} changes from '{old_values[-1]}' to '{change.value}'")
        changes.append(change)
    return changes


def as_json(result: list[ConfigChange]) -> Json:
    return {"config": [{"key": change.key, "value": change.value} for change in result]}
