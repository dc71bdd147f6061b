"""Files that git would overwrite without a word: ignored ones, and edits that the index hides."""

import os
from collections.abc import Collection, Iterator

from gitpolytree import files, text
from gitpolytree.errors import RefusedError
from gitpolytree.git import commits, index, trees
from gitpolytree.history.stopped_sync import Action, Move
from gitpolytree.sets.model import Member


def _paths_of_the_base(member: Member, move: Move) -> set[str]:
    """A rebase first checks the base out. A merge writes only what the base has changed."""
    old = move.start if move.action is Action.MERGE else move.before
    return set(trees.changes(member.git, old, move.onto))


def _paths_of_own_commits(member: Member, move: Move) -> set[str]:
    if move.action is not Action.REBASE:
        return set()
    own = commits.between(member.git, [move.before], [move.start, move.onto])
    changes = trees.changes_by_commit(member.git, [c.id for c in own if not c.is_merge])
    return {path for each in changes for path in each}


def paths_on_the_way(member: Member, move: Move) -> set[str]:
    """Every path that git may write or delete, for any commit on the way."""
    return _paths_of_the_base(member, move) | _paths_of_own_commits(member, move)


def refuse_for_move(member: Member, move: Move) -> None:
    of_the_base = _paths_of_the_base(member, move)
    paths = of_the_base | _paths_of_own_commits(member, move)
    endangered = _endangered(member, paths)
    if not endangered:
        return
    hint = "move them away first"
    if not move.is_pull and not _endangered(member, of_the_base):
        hint += "\nor, as only the branch's earlier commits had them, use: git poly sync --merge"
    raise _refusal(endangered, hint)


def refuse(member: Member, paths: Collection[str]) -> None:
    """Refuse if writing these paths would harm a file that git does not have."""
    if endangered := _endangered(member, paths):
        raise _refusal(endangered, "move them away first")


def _refusal(endangered: list[str], hint: str) -> RefusedError:
    kinds = "untracked or ignored files, or hidden edits,"
    return RefusedError(f"{kinds} would be overwritten: {text.listing(endangered, 3)}", hint)


def _endangered(member: Member, paths: Collection[str]) -> list[str]:
    if not paths:
        return []
    tracked = set(index.tracked_paths(member.git))
    found = {name for path in paths for name in _untracked_at(member.path, path, tracked)}
    if found:
        found -= _other_spellings(member.path, found, tracked)

    entries = index.read(member.git)
    flagged = {path: entry for path, entry in entries.flagged.items() if path in paths}
    found.update(index.hidden_edits(member.git, entries._replace(flagged=flagged)))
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
