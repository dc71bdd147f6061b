"""Finding worktrees and clones that have moved, and connecting them again."""

import os
from collections.abc import Iterator, Sequence
from os.path import basename, dirname, join

from gitpolytree import files
from gitpolytree.config import repos
from gitpolytree.git import index, layout, refs, trashed, worktrees
from gitpolytree.git.handle import Git
from gitpolytree.sets import generated, moving, placed_files, readonly
from gitpolytree.sets.context import Context
from gitpolytree.sets.model import Member, Record


def nearby(folders: Sequence[str], depth: int = 2) -> Iterator[str]:
    """The folders, and those a little below them that are not inside a repo."""
    for top in dict.fromkeys(folders):
        if not os.access(top, os.R_OK | os.X_OK):
            continue
        yield top
        if depth and not os.path.lexists(join(top, ".git")):
            below = [join(top, name) for name in files.names_in(top) if not name.startswith(".")]
            yield from nearby([path for path in below if files.is_folder(path)], depth - 1)


def possible_clones(ctx: Context, member: Member, hints: Sequence[str]) -> list[str]:
    """Where the member's clone may be now: at a hint, configured, or near its old place."""
    configured = [repo.path for repo in repos.configured(ctx.config)]
    around = [ctx.cwd, dirname(member.clone), dirname(dirname(member.clone))]
    places = [*nearby(hints), *configured, *nearby(around)]
    return list(dict.fromkeys(layout.clone_of(path) for path in places if layout.git_dir(path)))


def is_registration_of(member: Member, git_dir: str) -> bool:
    """Whether this git dir is the member's own, though its clone or the root may have moved."""
    registered = layout.registered_path(git_dir)
    if not registered:
        return False
    # If the root has moved, the registration is of the same folder under the old root.
    has_the_same_ending = registered.split("/")[-2:] == member.path.split("/")[-2:]
    if registered != member.path and (not has_the_same_ending or os.path.exists(registered)):
        return False

    own = layout.registrations(member.clone) if layout.git_dir(member.clone) else {}
    if member.path in own and not os.path.samefile(own[member.path], git_dir):
        return False
    if not member.first_commit:
        return True
    return refs.commit_of(trashed.handle(git_dir), member.first_commit) is not None


def _git_dir_in(clone: str, member: Member) -> str:
    """Where the member's git dir would be in that clone."""
    name = basename(layout.pointed_git_dir(member.path) or "")
    return join(layout.common_dir(clone), "worktrees", name)


def find_clone(ctx: Context, member: Member, hints: Sequence[str]) -> str | None:
    """The clone that has this worktree registered: its old one, or one that we can see."""
    for clone in (member.clone, *possible_clones(ctx, member, hints)):
        if layout.git_dir(clone) and is_registration_of(member, _git_dir_in(clone, member)):
            return clone
    return None


def find_worktree(ctx: Context, record: Record, member: Member, hints: Sequence[str]) -> str | None:
    """Where a member's folder went, by `mv` or by `git worktree move`."""
    git_dir = layout.registrations(member.clone).get(member.path)
    if not git_dir:
        return _moved_by_git(member)

    root = ctx.store.root
    for place in nearby([*hints, record.paths.folder, root, dirname(root), ctx.cwd]):
        pointer = files.read_text(join(place, ".git")).removeprefix("gitdir: ").rstrip()
        # The pointer may be relative to where the folder was.
        if os.path.normpath(join(member.path, pointer)) == git_dir:
            return place
    return None


def _moved_by_git(member: Member) -> str | None:
    holder = worktrees.holder(member.clone_git, member.branch) if member.branch else None
    if not holder or holder == member.clone:
        return None
    was_the_members = basename(layout.git_dir(holder) or "").startswith(member.name)
    return holder if was_the_members else None


def reconnect(ctx: Context, record: Record, member: Member, clone: str) -> None:
    """Tell the worktree, the clone and the record where each of the others is."""
    git_dir = _git_dir_in(clone, member)
    old_path = layout.registered_path(git_dir)
    with readonly.lifted(member), layout.repo_lock(clone):
        layout.point_to(member.path, git_dir)
        worktrees.repair(Git.at(clone), member.path)
        _reconnect_submodules(member.path, git_dir)
    member = member._replace(clone=clone)
    ctx.store.save(record.with_members(member))

    if old_path and old_path != member.path:
        placed_files.follow_moved_root(member)
        generated.follow_moved_root(ctx.store, record, old_folder=dirname(old_path))


def _reconnect_submodules(worktree: str, git_dir: str) -> None:
    for path in index.read(Git(worktree, hooks=False)).submodules:
        folder = join(worktree, path)
        own = _same_place_below(git_dir, layout.pointed_git_dir(folder) or "")
        if own:
            layout.point_to(folder, own)
            trashed.set_work_tree(own, os.path.relpath(folder, own))
            _reconnect_submodules(folder, own)


def _same_place_below(git_dir: str, old_path: str) -> str | None:
    """Where a submodule's git dir is, now that the git dir around it has moved."""
    parts = old_path.split("/modules/")
    for start in range(1, len(parts)):
        place = join(git_dir, "modules", "/modules/".join(parts[start:]))
        if os.path.isfile(join(place, "HEAD")):
            return place
    return None


def move_back(ctx: Context, record: Record, member: Member, found: str) -> None:
    moving.move(found, member.path)
    reconnect(ctx, record, member, member.clone)
