"""Sets that nobody recorded: linked worktrees that are on one branch in two or more repos."""

from __future__ import annotations

import os
from collections.abc import Callable, Sequence
from contextlib import suppress

from gitpolytree import parallel
from gitpolytree.config import repos
from gitpolytree.config.repos import Repo
from gitpolytree.errors import PolyError
from gitpolytree.git import head, layout, scan, worktrees
from gitpolytree.git.handle import Git
from gitpolytree.sets import hosts, repo_view, stored
from gitpolytree.sets.context import Context
from gitpolytree.sets.model import Health, Member, Origin, Record
from gitpolytree.sets.paths import enclosing_root


def discover(ctx: Context, recorded: Sequence[Record]) -> list[Record]:
    return _find_sets(ctx, recorded, lambda clone: scan.linked_worktrees(clone))


def confirm(ctx: Context, name: str, recorded: Sequence[Record]) -> Record | None:
    """One discovered set as git itself lists it, which is asked before any change."""
    found = _find_sets(ctx, recorded, lambda clone: worktrees.listed(Git.at(clone))[1:])
    return next((record for record in found if record.name == name), None)


def _find_sets(
    ctx: Context,
    recorded: Sequence[Record],
    list_worktrees: Callable[[str], list[worktrees.Worktree]],
) -> list[Record]:
    unexplained = _unexplained_worktrees(ctx, recorded)
    if len(unexplained) < 2:
        return []

    by_branch: dict[str, dict[str, Member]] = {}
    for repo, paths in unexplained.items():
        for worktree in list_worktrees(repo.path):
            member = Member(repo.name, repo.path, worktree.path, origin=Origin.BRANCH)
            if worktree.path not in paths or member.health() is not Health.OK:
                continue
            git_dir = layout.require_git_dir(worktree.path)
            if branch := worktree.branch or head.branch_in_operation(git_dir):
                members = by_branch.setdefault(branch, {})
                members.setdefault(repo.name, member._replace(branch=branch))

    records = []
    for branch, members in by_branch.items():
        if len(members) > 1 and (record := _complete(ctx, branch, list(members.values()))):
            records.append(record)
    return records


def _unexplained_worktrees(ctx: Context, recorded: Sequence[Record]) -> dict[Repo, set[str]]:
    """The registered worktrees that belong to no set of ours, for each repo that has some."""
    known = repos.configured(ctx.config)
    if not known:
        known = repos.nearby(ctx.config.cwd)
        if known:
            known += repos.under(os.path.dirname(known[0].path))

    explained = {member.path for record in recorded for member in record.members}
    found: dict[Repo, set[str]] = {}
    for repo in known:
        if not layout.git_dir(repo.path):
            continue
        paths = set(layout.registrations(repo.path)) - explained
        paths = {path for path in paths if not enclosing_root(path)}
        if paths:
            # A repo may be configured by way of one of its worktrees.
            paths.discard(os.path.realpath(repo.path))
            clone = layout.clone_of(repo.path)
            if paths and all(other.path != clone for other in found):
                found[Repo(repo.name, clone)] = paths
    return found


def _complete(ctx: Context, branch: str, found: list[Member]) -> Record | None:
    """The set with its bases worked out, unless too few of its members are left."""
    based = parallel.run_all(lambda member: _with_base(ctx, member), found, ctx.jobs)
    members = [member for member in based if not member.is_default_branch(branch)]
    if len(members) < 2:
        return None

    paths = ctx.store.paths.discovered(branch)
    record = Record(branch, paths, branch, tuple(members), discovered=True)
    with suppress(stored.UnreadableError):
        if saved := stored.read(paths.record, ctx.store.parse_record):
            record = record.with_members(*(_as_last_synced(each, saved) for each in members))
    return ctx.store.with_trust(record._replace(host=hosts.default(ctx, record)))


def _with_base(ctx: Context, member: Member) -> Member:
    try:
        view = repo_view.RepoView(ctx, member.repo)
        base = view.base()
    except PolyError as error:
        # It is still a set. With the base unknown, all of its commits count as open work.
        ctx.warn_once(error.about(member.name).message)
        return member
    return member._replace(
        base=base.ref,
        base_commit=base.commit,
        default_branch=view.default_branch(),
        remote=view.base_remote,
        push_remote=view.push_remote,
    )


def _as_last_synced(member: Member, saved: Record) -> Member:
    """`sync --onto` may have given it another base."""
    earlier = saved.member(member.name)
    if not earlier or earlier.path != member.path or not earlier.base:
        return member
    return member._replace(base=earlier.base, base_commit=earlier.base_commit)
