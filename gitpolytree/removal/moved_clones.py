"""Following a clone that has moved since its worktree went to the trash."""

import os
from collections.abc import Sequence

from gitpolytree import files
from gitpolytree.config import repos
from gitpolytree.git import layout, objects, refs
from gitpolytree.git.handle import Git
from gitpolytree.sets import repair
from gitpolytree.sets.context import Context
from gitpolytree.sets.trash import kept_objects
from gitpolytree.sets.trash.entry_types import TrashedWorktree, TrashEntry


def follow(ctx: Context, entry: TrashEntry, hints: Sequence[str] = ()) -> TrashEntry:
    """The entry with each clone where it is now, as far as it can be found. Nothing is saved."""
    for item in entry.items:
        if _has_the_history(entry, item):
            continue
        if clone := _find(ctx, entry, item, hints):
            item = _in_clone(item, clone)
            entry = entry.with_items(item)
            if entry.record.member(item.name):
                entry = entry._replace(record=entry.record.with_members(item.member))
    return entry


def _in_clone(item: TrashedWorktree, clone: str) -> TrashedWorktree:
    return item._replace(member=item.member._replace(clone=clone))


def _has_the_history(entry: TrashEntry, item: TrashedWorktree) -> bool:
    if not item.has_clone:
        return False
    return objects.has_whole_history(kept_objects.clone_git(entry, item), item.tips)


def _find(
    ctx: Context, entry: TrashEntry, item: TrashedWorktree, hints: Sequence[str]
) -> str | None:
    member = item.member
    for repo in repos.configured(ctx.config):
        if repo.name == member.name and layout.git_dir(repo.path):
            clone = layout.clone_of(repo.path)
            if _has_the_history(entry, _in_clone(item, clone)):
                return clone

    matches = []
    for clone in repair.possible_clones(ctx, member, hints):
        is_hinted = any(files.is_within(clone, hint) for hint in hints)
        if item.has_clone and not is_hinted:
            continue  # the clone has not moved, so another one is no substitute
        if not _is_like_the_old_clone(item, clone):
            continue
        if _has_the_history(entry, _in_clone(item, clone)):
            if is_hinted or layout.repo_name(clone) == layout.repo_name(member.clone):
                return clone
            matches.append(clone)
    return matches[0] if len(matches) == 1 else None


def _is_like_the_old_clone(item: TrashedWorktree, clone: str) -> bool:
    """The kept objects may be a whole history, which would fit any repo. A remote is no clone."""
    was_bare = os.path.dirname(item.git_dir or "") == f"{item.member.clone}/worktrees"
    if not was_bare and not os.path.lexists(os.path.join(clone, ".git")):
        return False
    known = item.member.first_commit or item.head
    return bool(known and refs.commit_of(Git.at(clone), known))
