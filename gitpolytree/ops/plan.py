"""Deciding how each wanted repo joins a set. Nothing here changes anything."""

import os
from typing import NamedTuple

from gitpolytree import files, text
from gitpolytree.errors import RefusedError, UsageError
from gitpolytree.git import refs, worktrees
from gitpolytree.model import Member, Record, Repo
from gitpolytree.sets.bases import RepoView

FORK_MARK = (
    "polyfork"  # branch.<name>.polyFork is its URL, so that a stranger's branch stays known as one
)


class PullHead(NamedTuple):
    ref: str  # on the base repo's remote, such as refs/pull/7/head
    fork_url: str | None
    branch: str

    def tracking(self, remote: str | None) -> str:
        return f"refs/remotes/{remote}/{self.ref.removeprefix('refs/')}"


class Wanted(NamedTuple):
    repo: Repo
    base: str | None = None
    reference: bool = False
    existing: bool = False  # take the branch if it is there
    optional: bool = False  # and leave the repo out if it is not
    pull: PullHead | None = None
    was: Member | None = None  # the reference to make writable, or the member to make again

    @property
    def name(self) -> str:
        return self.repo.name


class Step(NamedTuple):
    member: Member
    action: str  # created, retried or reused
    commit: str = ""
    source: str = ""  # the ref that the commit came from
    new_branch: bool = False
    upgrade_from: Member | None = None
    remark: str = ""

    @property
    def name(self) -> str:
        return self.member.name


def has_branch(view: RepoView, branch: str) -> bool:
    return any(ref in view.refs for ref in view.places(branch))


def check_name(view: RepoView, branch: str) -> None:
    if (first := branch.split("/")[0]) in view.config.remotes:
        rest = branch.partition("/")[2]
        hint = f"to start from that branch: {text.command('new', 'NAME', '--base', branch)}"
        raise UsageError(
            f"'{branch}' would be taken for a branch of the remote '{first}'",
            hint if rest else "choose another name",
        )


def check_local(wanted: Wanted, view: RepoView, branch: str) -> None:
    """The refusals that no fetch could change."""
    if wanted.reference:
        return
    check_name(view, branch)
    _check_clashes(
        wanted, [r for r in view.clashes(branch) if r.startswith("refs/heads/")], view, branch
    )
    if f"refs/heads/{branch}" in view.refs and (holder := worktrees.holder(view.path, branch)):
        raise RefusedError(
            f"the branch '{branch}' is checked out at {files.shorten(holder)}",
            "switch that worktree to another branch, or see `git poly list` for a set that has it",
        )


def _check_clashes(wanted: Wanted, clashes: list[str], view: RepoView, branch: str) -> None:
    for ref in clashes:
        if ref not in view.places(branch):
            message = f"'{branch}' cannot exist beside the branch '{refs.short(ref)}'"
            raise RefusedError(message, "choose another name")
        if not wanted.existing:
            where = "" if ref.startswith("refs/heads/") else f" as {refs.short(ref)}"
            hint = "work on it with --existing, or choose another name"
            raise RefusedError(f"the branch '{branch}' already exists{where}", hint)


def decide(record: Record, wanted: Wanted, view: RepoView, ours: bool = False) -> Step:
    """`ours` says that the local branch is the one we have just made."""
    branch = record.branch
    base, base_commit = view.base()
    member = Member(
        wanted.name,
        view.path,
        os.path.join(record.path, wanted.name),
        base=base,
        base_start=base_commit,
        start=base_commit,
        trunk=view.trunk(),
        remote=view.base_remote,
        push_remote=view.push_remote,
        port=wanted.was.port if wanted.was else None,
    )
    step = Step(member, "created", base_commit, base)
    if not wanted.reference:
        clashes = [r for r in view.clashes(branch) if not (ours and r == f"refs/heads/{branch}")]
        _check_clashes(wanted, clashes, view, branch)
        step = _on_branch(step, wanted, view, branch, clashes)
    if wanted.was and wanted.was.reference and not wanted.reference and os.path.exists(member.path):
        return step._replace(upgrade_from=wanted.was)
    if wanted.was and not step.new_branch and not wanted.reference:
        return step._replace(member=wanted.was, action="retried")
    return step._replace(action="retried") if wanted.was else step


def _on_branch(step: Step, wanted: Wanted, view: RepoView, branch: str, found: list[str]) -> Step:
    local, pull = f"refs/heads/{branch}", wanted.pull
    fork = pull if pull and pull.fork_url else None
    homes = [
        local,
        f"refs/remotes/{view.push_remote}/{branch}",
        f"refs/remotes/{view.remote}/{branch}",
    ]
    sources = [ref for ref in (*homes, *found) if ref in found and (ref == local or not fork)]
    if pull:
        sources.append(pull.tracking(view.remote))
        if sources[0] not in view.refs:
            raise RefusedError(
                f"the remote has no {pull.ref}", "leave out --no-fetch; or the forge has deleted it"
            )
    member = step.member._replace(branch=branch, made_branch=local not in sources)
    if not sources:
        remark = f"new branch: it had no '{branch}'" if wanted.existing and not wanted.was else ""
        return step._replace(member=member, new_branch=True, remark=remark)
    commit = view.refs[sources[0]]
    member = member._replace(start=commit, origin="branch")
    if fork_url := fork.fork_url if fork else view.config.git.get(f"branch.{branch}.{FORK_MARK}"):
        theirs = fork.branch if fork else branch
        member = member._replace(origin="fork", push_remote=fork_url, push_branch=theirs)
    remark = ""
    theirs_now = view.refs.get(sources[1]) if sources[0] == local and len(sources) > 1 else None
    if theirs_now and (behind := refs.ahead_behind(view.path, commit, theirs_now)[1]):
        remark = f"{text.count(behind, 'commit')} behind {refs.short(sources[1])}"
    return Step(member, "created", commit, sources[0], member.made_branch, remark=remark)
