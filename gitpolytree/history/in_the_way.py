"""Files that git would overwrite without a word: ignored ones, and edits that the index hides."""

import os
from collections.abc import Collection, Iterator, Mapping

from gitpolytree import files, text
from gitpolytree.errors import RefusedError
from gitpolytree.git import (
    commits,
    index,
    layout,
    merging,
    objects,
    refs,
    status,
    submodules,
    trees,
)
from gitpolytree.git.handle import Git
from gitpolytree.git.trees import Change
from gitpolytree.history.stopped_sync import Move, SyncAction
from gitpolytree.sets.model import Member


def _changes_of_the_base(member: Member, move: Move) -> dict[str, Change]:
    """A rebase first checks the base out. A merge writes only what the base has changed."""
    old = move.start if move.action is SyncAction.MERGE else move.before
    return trees.changes(member.git, old, move.onto)


def _paths_of_own_commits(member: Member, move: Move) -> set[str]:
    if move.action is SyncAction.CHECKOUT or move.start == move.before:
        return set()
    steps = [(move.start, move.before)]
    if move.action is SyncAction.REBASE:
        own = commits.between(member.git, [move.before], [move.start, move.onto])
        steps = [(commit.parents[0], commit.id) for commit in own if len(commit.parents) == 1]

    every_step = [(move.start, move.onto), *steps]
    changes = trees.changes_of_each(member.git, every_step)
    paths = set()
    if move.action is SyncAction.REBASE:
        paths = {path for each in changes[1:] for path in each}
    # If one side has renamed a folder, git moves the other side's new files along with it.
    if _any_folder_goes(member.git, [new for _, new in every_step], changes):
        paths |= merging.new_paths(member.git, steps, move.onto)
    return paths


def _any_folder_goes(git: Git, commit_ids: list[str], changes: list[dict[str, Change]]) -> bool:
    folders = {
        f"{commit}:{os.path.dirname(path)}"
        for commit, each in zip(commit_ids, changes, strict=True)
        for path, change in each.items()
        if not change.new and "/" in path
    }
    return bool(folders) and None in objects.ids_of(git, list(folders))


def paths_on_the_way(member: Member, move: Move) -> set[str]:
    """Every path that git may write or delete, for any commit on the way."""
    return set(_changes_of_the_base(member, move)) | _paths_of_own_commits(member, move)


def refuse_for_move(member: Member, move: Move) -> None:
    of_the_base = _changes_of_the_base(member, move)
    if endangered := in_submodules(member.git, of_the_base):
        raise _refusal(endangered, "move them away first")

    endangered = _endangered(member.git, {*of_the_base, *_paths_of_own_commits(member, move)})
    if not endangered:
        return
    hint = "move them away first"
    as_merge = move._replace(action=SyncAction.MERGE)
    if not move.is_pull and not _endangered(member.git, paths_on_the_way(member, as_merge)):
        hint += "\nor, as only the branch's earlier commits had them, use: git poly sync --merge"
    raise _refusal(endangered, hint)


def refuse(member: Member, paths: Collection[str]) -> None:
    """Refuse if writing these paths would harm a file that git does not have."""
    if endangered := _endangered(member.git, paths):
        raise _refusal(endangered, "move them away first")


def refuse_in_submodules(member: Member, changes: Mapping[str, Change]) -> None:
    if endangered := in_submodules(member.git, changes):
        raise _refusal(endangered, "move them away first")


def in_submodules(git: Git, changes: Mapping[str, Change]) -> list[str]:
    """What would be harmed in the submodules, at any depth, that these changes move or replace."""
    found = []
    for path, (old, new) in changes.items():
        folder = os.path.join(git.folder, path)
        if not old or old.mode != trees.SUBMODULE_MODE or not layout.git_dir(folder):
            continue
        submodule = Git(folder, hooks=False)
        if not new:  # it stays on the disk, but files may be written into it
            below = [each for each in changes if each.startswith(f"{path}/")]
            harmed = _endangered(submodule, [each.removeprefix(f"{path}/") for each in below])
        elif new.mode != trees.SUBMODULE_MODE:  # git deletes the folder to make room
            harmed = _endangered(submodule, set(files.names_in(folder)) - {".git"})
        else:
            harmed = _harmed_by_checkout(submodule, old.object_id, new.object_id)
        found += [f"{path}/{each}" for each in harmed]
    return found


def _harmed_by_checkout(submodule: Git, old: str, new: str) -> list[str]:
    """A submodule follows only from the old commit, and only if the new one can be had."""
    if refs.commit_of(submodule, "HEAD") != old:
        return []
    found, entries = status.every_change(submodule), index.read(submodule)
    is_at_risk = found.ignored or found.untracked or entries.flagged or entries.submodules
    if not is_at_risk or not submodules.obtain_commit(submodule, new):
        return []
    changes = trees.changes(submodule, old, new)
    written = [path for path, change in changes.items() if change.new]
    return _endangered(submodule, written) + in_submodules(submodule, changes)


def _refusal(endangered: list[str], hint: str) -> RefusedError:
    kinds = "untracked or ignored files, or hidden edits,"
    return RefusedError(f"{kinds} would be overwritten: {text.listing(endangered, 3)}", hint)


def _endangered(git: Git, paths: Collection[str]) -> list[str]:
    if not paths:
        return []
    tracked = set(index.tracked_paths(git))
    found = {name for path in paths for name in _untracked_at(git.folder, path, tracked)}
    if found:
        found -= _other_spellings(git.folder, found, tracked)

    entries = index.read(git)
    flagged = {path: entry for path, entry in entries.flagged.items() if path in paths}
    found.update(index.hidden_edits(git, entries._replace(flagged=flagged)))
    return sorted(found)


def _untracked_at(worktree: str, path: str, tracked: set[str]) -> Iterator[str]:
    """The untracked files at a path, below it, or where one of its folders would have to be."""
    if path in tracked:
        return
    for above in reversed(list(files.ancestors(path))):
        full = os.path.join(worktree, above)
        if above in tracked or not os.path.lexists(full):
            return
        if not files.is_folder(full):
            yield above
            return

    def is_untracked(below: str) -> bool:
        return f"{path}/{below}" not in tracked

    for below, entry in files.walk(os.path.join(worktree, path), is_untracked):
        if is_untracked(below) and not entry.is_dir(follow_symlinks=False):
            yield f"{path}/{below}"


def _other_spellings(worktree: str, found: set[str], tracked: set[str]) -> set[str]:
    """On a disk that ignores case, a tracked file is also there under the name it is to get."""
    by_folded_name = {path.casefold(): path for path in tracked}
    same = set()
    for path in found:
        twin = by_folded_name.get(path.casefold())
        if not twin or not os.path.lexists(f"{worktree}/{twin}"):
            continue
        if os.path.samestat(os.lstat(f"{worktree}/{twin}"), os.lstat(f"{worktree}/{path}")):
            same.add(path)
    return same
