"""Mending sets whose worktrees, clones or root have moved."""

import os
from collections.abc import Iterator, Sequence
from os.path import basename, dirname, join

from gitpolytree import files
from gitpolytree.config import repos
from gitpolytree.git import layout, worktrees
from gitpolytree.git.run import git
from gitpolytree.model import Member, Record
from gitpolytree.ops.context import Context
from gitpolytree.sets import moving


def _nearby(folders: Sequence[str], depth: int = 2) -> Iterator[str]:
    """The folders, and those a little below them that are not inside a repo."""
    for top in dict.fromkeys(folders):
        if os.access(top, os.R_OK | os.X_OK):
            yield top
            if depth and not os.path.lexists(join(top, ".git")):
                below = (join(top, name) for name in files.names_in(top) if name[0] != ".")
                yield from _nearby([*filter(files.is_folder, below)], depth - 1)


def _admin_id(member: Member) -> str:
    return basename(layout.pointer(join(member.path, ".git"), "gitdir: ") or "")


def find_clone(ctx: Context, member: Member, hints: Sequence[str]) -> str | None:
    """The clone that has this worktree registered: its old one, or one that we can see."""
    configured = [repo.path for repo in repos.configured(ctx.config)]
    around = [*hints, ctx.cwd, dirname(member.source), dirname(dirname(member.source))]
    for path in (member.source, *configured, *_nearby(around)):
        if layout.git_dir(path):
            registered = layout.registered_path(
                join(layout.common_dir(path), "worktrees", _admin_id(member))
            )
            # If the root has moved, the registration is of the same folder under the old root.
            same = registered and registered.split("/")[-2:] == member.path.split("/")[-2:]
            if registered == member.path or (same and not os.path.exists(registered or "")):
                return layout.clone_of(path)
    return None


def find_worktree(ctx: Context, record: Record, member: Member, hints: Sequence[str]) -> str | None:
    """Where a member's folder went, by `mv` or by `git worktree move`."""
    admin = layout.registrations(member.source).get(member.path)
    if not admin:
        holder = member.branch and worktrees.holder(member.source, member.branch)
        moved = (
            holder
            and holder != member.source
            and basename(layout.git_dir(holder) or "").startswith(member.name)
        )
        return holder if moved else None
    places = _nearby([*hints, record.path, ctx.store.root, dirname(ctx.store.root), ctx.cwd])
    # Its pointer to git's folder may be relative to where it was.
    pointers = {
        p: files.read_text(join(p, ".git")).removeprefix("gitdir: ").rstrip() for p in places
    }
    return next(
        (p for p, to in pointers.items() if os.path.normpath(join(member.path, to)) == admin), None
    )


def reconnect(ctx: Context, record: Record, member: Member, clone: str) -> Record:
    admin = join(layout.common_dir(clone), "worktrees", _admin_id(member))
    with files.writable(member.path), layout.repo_lock(clone):
        layout.point_to(member.path, admin)
        git(clone, "worktree", "repair", member.path)
    ctx.store.save(record := record.with_members(member._replace(source=clone)))
    return record


def move_back(ctx: Context, record: Record, member: Member, found: str) -> Record:
    moving.move(found, member.path)
    return reconnect(ctx, record, member, member.source)
