"""Write repos to git config: those found on disk, or those of a team's file or of polytree."""

import os
import shutil
from collections.abc import Callable, Sequence
from typing import NamedTuple

from gitpolytree import files, text
from gitpolytree.config import polytree_import, repos, team_import
from gitpolytree.config.changes import ConfigChange, RepoList
from gitpolytree.config.repos import Repo
from gitpolytree.config.settings import Config, expand_path
from gitpolytree.config.team_import import MissingRepo
from gitpolytree.create import cloning
from gitpolytree.errors import NotFoundError, RefusedError, UsageError, refuse_empty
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
    from_file: str | None = None  # what a teammate has exported
    file: str | None = None  # to write to; by default, the user's global git config
    yes: bool = False
    dry_run: bool = False


class InitResult(NamedTuple):
    changes: list[ConfigChange]  # without whatever was there already
    clones: Sequence[MissingRepo] = ()
    unread_file: str | None = None  # the file that was written, if git does not read it


def run(
    ctx: Context, request: InitRequest, approve: Callable[[InitResult], bool] = lambda _: False
) -> InitResult:
    """`approve` is shown what a team's file would bring, before anything is done."""
    _check_flags(request)
    file = expand_path(request.file, ctx.cwd) if request.file else None
    target = _config_in(ctx, file) if file else ctx.config

    if request.from_file:
        result = _from_team_file(ctx, request.from_file, request.folders, target)
    elif request.from_polytree:
        result = InitResult(_from_polytree(ctx, target))
    else:
        result = InitResult(_from_folders(ctx, request.folders, target))
    for change in result.changes:
        _require_writable(change)
    if request.dry_run:
        return result

    needs_approval = request.from_file and (result.changes or result.clones) and not request.yes
    if needs_approval and not approve(result):
        raise RefusedError("nothing was cloned or written", "edit a copy of the file, and use that")
    cloning.clone_all(ctx, result.clones)
    if file and not os.path.exists(file):
        files.write(file, "")
    for change in result.changes:
        git_config.write(file, change.key, change.value, repeats=change.repeats)
    if file and not _is_read_by_git(ctx, file):
        return result._replace(unread_file=file)
    return result


def _check_flags(request: InitRequest) -> None:
    refuse_empty("--from", request.from_file)
    refuse_empty("--file", request.file)
    refuse_empty("DIR", request.folders)
    if request.from_polytree and request.from_file:
        raise UsageError("--from and --from-polytree exclude each other", "run one after the other")
    if request.from_polytree and request.folders:
        raise UsageError("--from-polytree takes no folders", "run `git poly init DIR` afterwards")
    if request.from_file and len(request.folders) > 1:
        raise UsageError("--from takes one folder", "name the one that is to hold the clones")
    if request.yes and not request.from_file:
        raise UsageError("-y has no effect, because only --from asks", "leave out -y")


def _config_in(ctx: Context, file: str) -> Config:
    if os.path.isdir(file):
        raise UsageError(f"{files.shorten(file)} is a folder", "give --file the name of a file")
    return Config(ctx.cwd, entries=git_config.read_file(file) if os.path.exists(file) else [])


def _is_read_by_git(ctx: Context, file: str) -> bool:
    in_force = {entry.file for entry in git_config.read(ctx.config.cwd)}
    return any(os.path.realpath(each) == os.path.realpath(file) for each in in_force if each)


def _from_team_file(ctx: Context, typed: str, folders: Sequence[str], target: Config) -> InitResult:
    path = expand_path(typed, ctx.cwd)
    if not os.path.isfile(path):
        hint = "a teammate makes one with: git poly config --export > FILE"
        raise NotFoundError(f"there is no file {typed}", hint)
    folder = os.path.realpath(expand_path(folders[0] if folders else ".", ctx.cwd))
    if os.path.exists(folder) and not os.path.isdir(folder):
        raise UsageError(f"{files.shorten(folder)} is not a folder", _FOLDER_HINT)

    imported = team_import.read(path, folder, ctx.config, target)
    for warning in imported.warnings:
        ctx.events.warn(warning)
    return InitResult(_not_yet_in(ctx, target, imported.changes), imported.missing)


def _require_writable(change: ConfigChange) -> None:
    """Git takes these as arguments. One that cannot be must not stop us halfway."""
    for word in (change.key, change.value):
        if b"\0" in os.fsencode(word):  # this also raises if the locale cannot encode it
            raise UsageError(f"{word!r} cannot be written to git config", "take the NUL out")


def _from_folders(ctx: Context, folders: Sequence[str], target: Config) -> list[ConfigChange]:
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

    repo_list = RepoList(ctx.config, target)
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


def _from_polytree(ctx: Context, target: Config) -> list[ConfigChange]:
    orca_installed = shutil.which(ORCA.argv[0]) is not None
    imported = polytree_import.read(target, orca_installed=orca_installed)
    for warning in imported.warnings:
        ctx.events.warn(warning)
    return _not_yet_in(ctx, target, imported.changes)


def _not_yet_in(ctx: Context, target: Config, wanted: list[ConfigChange]) -> list[ConfigChange]:
    present: dict[str, list[str]] = {}
    for setting in target.settings:
        present.setdefault(setting.name.casefold(), []).append(setting.value)

    changes = []
    for change in wanted:
        old_values = present.get(change.key.casefold(), [])
        if change.value in (old_values if change.repeats else old_values[-1:]):
            continue
        if old_values and not change.repeats:
            ctx.events.warn(f"{change.key} changes from '{old_values[-1]}' to '{change.value}'")
        if not change.value:  # it clears the old values, so those after it are all needed
            old_values.clear()
        changes.append(change)
    return changes


def as_json(result: InitResult) -> Json:
    return {
        "config": [{"key": change.key, "value": change.value} for change in result.changes],
        "cloned": [
            {"name": repo.name, "url": repo.url, "path": repo.path} for repo in result.clones
        ],
    }
