"""Deciding how each requested repo joins a set. Nothing here changes anything."""

from __future__ import annotations

import os
from enum import StrEnum
from typing import NamedTuple

from gitpolytree import files, text
from gitpolytree.create import take
from gitpolytree.create.request import RepoRequest
from gitpolytree.errors import RefusedError
from gitpolytree.git import commits, head, refs, worktrees
from gitpolytree.sets import names
from gitpolytree.sets.model import Member, Origin, Record
from gitpolytree.sets.repo_view import RepoView
from gitpolytree.sets.trash import entry as entries

# branch.NAME.polyFork holds a fork's URL, so that a stranger's branch stays known as one.
FORK_KEY = "polyfork"


class JoinAction(StrEnum):
    CREATED = "created"
    RETRIED = "retried"
    REUSED = "reused"


class MemberStep(NamedTuple):
    """What is done for one member."""

    member: Member  # as it is to be
    action: JoinAction
    commit: str = ""  # what is checked out; empty if the worktree is left as it is
    source: str = ""  # the ref that the commit came from
    new_branch: bool = False
    upgrade_from: Member | None = None  # the reference that becomes this member
    remark: str = ""
    taken: take.CloneWork | None = None  # the work that moves in from the clone

    @property
    def name(self) -> str:
        return self.member.name

    @property
    def shares_branch(self) -> bool:
        """Whether the clone is on the member's branch too, until its work has been taken."""
        return self.taken is not None and self.taken.source.branch == self.member.branch


def marked_fork(view: RepoView, branch: str) -> str | None:
    """The URL of the fork that this local branch came from, if it came from one."""
    return view.config.git.get(f"branch.{branch}.{FORK_KEY}")


def check_local(record: Record, request: RepoRequest, view: RepoView) -> None:
    """The refusals that need not wait for a fetch."""
    if request.reference:
        return
    branch = record.branch
    names.check_not_like_a_remote(view, branch)
    local_clashes = [ref for ref in view.clashes(branch) if ref.startswith("refs/heads/")]
    _check_name(record, request, view, local_clashes, local_only=True)
    holder = worktrees.holder(view.git, branch) if f"refs/heads/{branch}" in view.refs else None
    if holder and not (request.take and holder == view.path):
        hint = (
            "switch that worktree to another branch, or see `git poly list` for a set that has it"
        )
        if holder == view.path and not record.members:
            hint = _how_to_take(record, view)
        raise RefusedError(f"the branch '{branch}' is checked out at {files.shorten(holder)}", hint)


def _how_to_take(record: Record, view: RepoView) -> str:
    command = text.command("new", record.name, "--take", "-r", view.path)
    return f"move it and its uncommitted work from the clone into a set: {command}"


def _check_name(
    record: Record, request: RepoRequest, view: RepoView, clashes: list[str], *, local_only: bool
) -> None:
    branch = record.branch
    if not request.is_repair:
        names.check_not_default(view, branch, _instead_of_default(record, request))
    for ref in clashes:
        if ref not in view.places(branch):
            message = f"'{branch}' cannot exist beside the branch '{refs.short(ref)}'"
            raise RefusedError(message, "choose another name")
        if not request.existing:
            where = "" if ref.startswith("refs/heads/") else f" as {refs.short(ref)}"
            hint = _about_existing_branch(record, request, view, ref)
            raise RefusedError(f"the branch '{branch}' already exists{where}", hint)
    if f"refs/heads/{branch}" not in clashes:
        # A remote's branch has its name already, so only its local copy could do new harm.
        names.check_case(view, branch, local_only=local_only or bool(clashes))


def _about_existing_branch(record: Record, request: RepoRequest, view: RepoView, ref: str) -> str:
    if request.take:
        return "choose another name"
    hint = "work on it with --existing, or choose another name"
    if record.members:
        add = text.command("add", request.name, "--existing", "--set", record.name)
        return f"work on that branch: {add}"
    if not ref.startswith("refs/heads/"):
        return hint
    if head.current_branch(view.path) == record.branch:
        return f"{_how_to_take(record, view)}\nor choose another name"
    if any(entry.record.name == record.name for entry in entries.in_trash(view.store).entries):
        drop = text.command("rm", record.name, "--delete-branch")
        hint += f"\nor drop the branch into the trash, where its set is: {drop}"
    return hint


def _instead_of_default(record: Record, request: RepoRequest) -> str:
    if not record.members:
        return f"start a branch from it, under a name of your own: {text.command('new', 'NAME')}"
    rename = text.command("rename", "NAME", "--set", record.name)
    hint = f"give the set's branch another name first: {rename}"
    if not request.is_upgrade:
        attach = text.command("add", "--ref", request.name, "--set", record.name)
        hint += f"\nor attach the repo read-only: {attach}"
    return hint


def decide(
    record: Record, request: RepoRequest, view: RepoView, *, branch_is_ours: bool = False
) -> MemberStep:
    """`branch_is_ours` says that the local branch is the one which we have just made."""
    base = view.base()
    replaced = request.replaces
    member = Member(
        name=request.name,
        clone=view.path,
        path=record.paths.worktree(request.name),
        base=base.ref,
        base_commit=base.commit,
        first_commit=base.commit,
        default_branch=view.default_branch(),
        remote=view.base_remote,
        push_remote=view.push_remote,
        port=replaced.port if replaced else None,
    )
    step = MemberStep(member, JoinAction.CREATED, base.commit, base.ref)

    if not request.reference:
        clashes = view.clashes(record.branch)
        if branch_is_ours:
            clashes = [ref for ref in clashes if ref != f"refs/heads/{record.branch}"]
        _check_name(record, request, view, clashes, local_only=False)
        step = _on_branch(step, request, view, record.branch, clashes)
        if request.take and (offer := take.offer(view, record.branch)):
            step = _with_taken_work(step, offer)

    if not replaced:
        return step
    if request.is_upgrade and os.path.exists(member.path):
        return step._replace(upgrade_from=replaced)
    if not request.reference and not step.new_branch:
        # Its branch has outlived its worktree, so all that was recorded of it still holds.
        return step._replace(member=replaced, action=JoinAction.RETRIED)
    return step._replace(action=JoinAction.RETRIED)


def _on_branch(
    step: MemberStep, request: RepoRequest, view: RepoView, branch: str, existing: list[str]
) -> MemberStep:
    """Put the member on the branch. `existing` are the refs that have its name already."""
    sources = _sources(request, view, branch, existing)
    is_new = f"refs/heads/{branch}" not in sources
    member = step.member._replace(branch=branch, made_branch=is_new)
    if not sources:
        was_expected = request.existing and not request.replaces
        remark = f"new branch: it had no '{branch}'" if was_expected else ""
        return step._replace(member=member, new_branch=True, remark=remark)

    commit = view.refs[sources[0]]
    member = member._replace(first_commit=commit, origin=Origin.BRANCH)
    if request.pull and request.pull.fork_url:
        member = _from_fork(member, request.pull.fork_url, request.pull.branch)
    elif fork_url := marked_fork(view, branch):
        member = _from_fork(member, fork_url, branch)

    remark = ""
    if not is_new and len(sources) > 1:
        remark = _how_far_behind(view, commit, sources[1])
    return MemberStep(
        member, JoinAction.CREATED, commit, sources[0], new_branch=is_new, remark=remark
    )


def _with_taken_work(step: MemberStep, offer: take.CloneWork) -> MemberStep:
    """The member starts where the clone is, so that the changes fit. `sync` moves it up later."""
    branch = step.member.branch
    if step.member.origin is not Origin.OWN and branch != offer.source.branch:
        message = f"the clone's work is not on '{branch}', which exists already"
        raise RefusedError(message, "choose another name, and leave out --existing")
    member = step.member._replace(base_commit=offer.fork_point)
    if member.origin is Origin.OWN:
        member = member._replace(first_commit=offer.fork_point)
    source = take.STARTING_POINT if step.new_branch else step.source
    return step._replace(member=member, commit=offer.source.head, source=source, taken=offer)


def _sources(request: RepoRequest, view: RepoView, branch: str, existing: list[str]) -> list[str]:
    """The refs that the branch could be taken from, the best first."""
    pull = request.pull
    candidates = [f"refs/heads/{branch}"]
    if not (pull and pull.fork_url):  # our own remotes' branches are not the fork's
        candidates.append(f"refs/remotes/{view.push_remote}/{branch}")
        candidates.append(f"refs/remotes/{view.remote}/{branch}")
        candidates += existing
    sources = [ref for ref in candidates if ref in existing]
    if not pull:
        return sources

    sources.append(pull.tracking_ref(view.remote))
    if sources[0] not in view.refs:
        hint = "leave out --no-fetch; or the forge has deleted it"
        raise RefusedError(f"the remote has no {pull.ref}", hint)
    return sources


def _from_fork(member: Member, url: str, their_branch: str) -> Member:
    return member._replace(origin=Origin.FORK, push_remote=url, push_branch=their_branch)


def _how_far_behind(view: RepoView, commit: str, remote_ref: str) -> str:
    if remote_ref not in view.refs:
        return ""
    _, behind = commits.ahead_behind(view.git, commit, view.refs[remote_ref])
    return f"{text.count(behind, 'commit')} behind {refs.short(remote_ref)}" if behind else ""
