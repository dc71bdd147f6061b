"""`new --take`: deciding what each clone gives to the set. Nothing here changes anything."""

import os
from collections.abc import Sequence
from typing import NamedTuple

from gitpolytree import files, text
from gitpolytree.config import repos
from gitpolytree.create.request import RepoRequest, member_for
from gitpolytree.errors import RefusedError, UsageError
from gitpolytree.git import commits, head, index, layout, refs, status, worktrees
from gitpolytree.git.status import Changes
from gitpolytree.sets.context import Context
from gitpolytree.sets.model import Record
from gitpolytree.sets.repo_view import RepoView
from gitpolytree.sets.taking import source as sources
from gitpolytree.sets.taking.source import Source

# What a taken branch is said to start from. Its reflog has these words, and history/ reads them.
STARTING_POINT = "the clone"


class CloneWork(NamedTuple):
    """The work that one clone has."""

    source: Source
    fork_point: str  # where it left the base
    commit_count: int
    file_count: int

    def summary(self) -> str:
        parts = []
        if self.commit_count:
            parts.append(text.count(self.commit_count, "commit"))
        if self.file_count:
            parts.append(text.count(self.file_count, "changed file"))
        return text.listing(parts) or "its branch"


def from_here(ctx: Context) -> RepoRequest:
    """The request for the clone that the user stands in."""
    top = layout.enclosing(ctx.cwd)
    if not top or layout.clone_of(top) != os.path.realpath(top):
        raise UsageError(
            "--take needs a clone to take from, and you are not in one",
            "run it in the clone, or name the clones with -r",
        )
    (repo,) = repos.select(ctx.config, top)
    return RepoRequest(repo, take=True)


def check_members_have_none(ctx: Context, record: Record, requests: Sequence[RepoRequest]) -> None:
    """Work only moves into a new member. A clone that has none is fine, as after an earlier run."""
    for request in requests:
        member = member_for(record, request)
        if member and request.take and offer(RepoView(ctx, request.repo, request.base), ""):
            remove = text.command("rm", record.name, "-r", member.name)
            raise RefusedError(
                f"{member.name} is already in '{record.name}', so it cannot take the clone's work",
                f"if the member has no work of its own, remove it and try again: {remove}\n"
                "or take the work into a new set, by giving another name",
            )


def offer(view: RepoView, branch: str) -> CloneWork | None:
    """None if the clone has no work. `branch` is the set's."""
    if view.config.git_flag("core.bare"):
        return None
    _check_is_at_rest(view)
    changes = status.every_change(view.git)
    if not changes.head:
        raise RefusedError("the clone's branch has no commits", "commit there first")
    _check_can_move(view, changes)

    base = view.base()
    default = view.default_branch() or base.ref
    known = [base.commit, view.refs.get(default, "")]
    own_commits = commits.between(view.git, [changes.head], known)
    moving = sources.uncommitted(view.path, changes).moving
    if not (own_commits or moving or changes.branch == branch):
        return None

    fork_point = commits.merge_base(view.git, changes.head, base.commit)
    if not fork_point:
        raise _unrelated(view, base.ref)
    source = _source(view, changes.head, changes.branch, default)
    if source.default_branch == branch:
        hint = "give the set another name"
        raise RefusedError(f"the clone has no branch to go back to but '{branch}'", hint)
    return CloneWork(source, fork_point, len(own_commits), len(moving))


def _check_is_at_rest(view: RepoView) -> None:
    git_dir = layout.require_git_dir(view.path)
    if operation := head.operation(git_dir):
        hint = f"finish it first; see: {text.git_command(view.path, 'status')}"
        raise RefusedError(f"a {operation} is in progress in the clone", hint)
    lock = os.path.join(git_dir, "index.lock")
    if os.path.exists(lock):
        hint = f"wait for it; if no git is running there, delete {files.shorten(lock)}"
        raise RefusedError("another git is using the clone", hint)


def _check_can_move(view: RepoView, changes: Changes) -> None:
    if changes.conflicted:
        hint = f"resolve them first; see: {text.git_command(view.path, 'status')}"
        raise RefusedError(f"the clone has conflicts in {text.listing(changes.conflicted)}", hint)
    if not changes.modified:
        return
    # A submodule is a repo of its own, of which the member gets a fresh copy.
    if changed := sorted(set(changes.modified) & set(index.read(view.git).submodules)):
        stage = text.git_command(view.path, "add", "--", *changed)
        raise RefusedError(
            f"changes inside a submodule cannot be taken: {text.listing(changed)}",
            f"commit and push them there, and then stage the submodule: {stage}",
        )


def _source(view: RepoView, commit: str, branch: str | None, default: str) -> Source:
    if not default.startswith("refs/"):
        fix = text.git_command(view.path, "config", "init.defaultBranch", "BRANCH")
        raise RefusedError("cannot tell which branch the clone should end on", f"name it: {fix}")
    name = refs.branch_of(default, view.base_remote)
    if branch == name:
        return Source(commit, branch, name, commit, _last_pushed(view, commit, default, name))

    if holder := worktrees.holder(view.git, name):
        raise RefusedError(
            f"the clone cannot go back to '{name}', which is open at {files.shorten(holder)}",
            "switch that worktree to another branch",
        )
    tip = refs.branch_tip(view.git, name)
    return Source(commit, branch, name, tip, tip or view.refs[default])


def _last_pushed(view: RepoView, commit: str, default: str, name: str) -> str:
    """Where the default branch was before the commits that no remote has on it."""
    if default.startswith("refs/heads/"):  # it was never pushed, so its commits belong there
        return commit
    on_remotes = [ref for ref in view.places(name) if ref.startswith("refs/remotes/")]
    tips = refs.read(view.git, on_remotes).values()
    shared = [found for tip in tips if (found := commits.merge_base(view.git, commit, tip))]
    if not shared:
        raise _unrelated(view, default)
    return commits.newest_of(view.git, shared)[0]


def _unrelated(view: RepoView, ref: str) -> RefusedError:
    hint = "name the base that the work began from, with -r REPO:BASE"
    if layout.is_shallow(view.path):
        hint = (
            f"fetch the rest of its history: {text.git_command(view.path, 'fetch', '--unshallow')}"
        )
    return RefusedError(f"the clone has no history in common with {refs.short(ref)}", hint)
