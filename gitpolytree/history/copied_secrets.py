"""Finding our copies of the clone's ignored files in what is about to be committed or pushed."""

import os
from collections.abc import Sequence

from gitpolytree import files
from gitpolytree.git import commits, ignore, refs, trees
from gitpolytree.git.commits import Commit
from gitpolytree.git.handle import Git
from gitpolytree.git.trees import TreeEntry
from gitpolytree.provision import copying, file_choice
from gitpolytree.sets import placed_copies, placed_files
from gitpolytree.sets.context import Context
from gitpolytree.sets.model import Member, Record


def unpublished(member: Member, tip: str, pushed_tip: str | None = None) -> list[Commit]:
    """The commits that are not out yet, oldest first. A base that is a local branch may not be."""
    remotes = {member.remote, None if member.pushes_to_url else member.push_remote}
    folders = [f"refs/remotes/{remote}" for remote in remotes if remote]
    published = [member.default_branch, pushed_tip or ""]
    if member.base.startswith("refs/remotes/") or not _has_any_ref(member, folders):
        published.append(_base(member))
    return commits.between(member.git, [tip], published, excluded_folders=folders)


def _has_any_ref(member: Member, folders: list[str]) -> bool:
    patterns = [*folders, member.default_branch] if member.default_branch else folders
    return bool(refs.listing(member.clone_git, patterns, most=1).objects)


def among(
    ctx: Context,
    record: Record,
    member: Member,
    entries: Sequence[tuple[str, TreeEntry]],
    unstaged: Sequence[str] = (),
) -> list[str]:
    """The paths that may be secret, and that the published base does not track."""
    paths = {*unstaged, *(path for path, _ in entries)}
    placed = placed_files.listed(record.paths.member(member.name))
    placed = [*placed, *_copied_from_the_clone(ctx, member, paths - set(placed))]
    if not placed or not paths:
        return []

    base = _published_base(member)
    known = set(placed)
    found = {path for path in paths if not known.isdisjoint(files.ancestors(path))}
    found |= placed_copies.among_entries(member, placed, entries, base)
    found |= placed_copies.among_files(member, placed, unstaged)
    if found and base:
        found -= set(trees.entries(member.git, base, found))
    return sorted(found)


def _copied_from_the_clone(ctx: Context, member: Member, paths: set[str]) -> list[str]:
    """The files that any set gets, if they may be among the paths.

    A member does not list a file that its branch tracks already, although an earlier set on that
    branch, or the one below it in a stack, put it there.
    """
    config = ctx.config_of(member)
    checkout = copying.main_checkout(member, config)
    if not checkout:
        return []
    in_the_clone = [path for path in paths if os.path.lexists(os.path.join(checkout, path))]
    if not ignore.untracked_and_ignored(Git.at(checkout), in_the_clone):
        return []
    chosen = file_choice.choose(member, checkout, config, ctx.events)
    return [*chosen.to_copy, *chosen.to_link]


def _base(member: Member) -> str:
    return refs.commit_of(member.git, member.base) or member.base_commit


def _published_base(member: Member) -> str:
    """The base, without the commits that only this clone has. Empty if that leaves none."""
    base = _base(member)
    if member.base.startswith("refs/remotes/"):
        return base
    only_here = unpublished(member, base)
    if not only_here:
        return base
    return next(iter(only_here[0].parents), "")
