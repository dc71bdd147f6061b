"""Stacking one set on another: which repos it gets, and where each of them starts."""

from collections.abc import Sequence

from gitpolytree import parallel, text
from gitpolytree.access import reading
from gitpolytree.create.request import RepoRequest, like, member_for
from gitpolytree.errors import RefusedError, UsageError
from gitpolytree.git import refs
from gitpolytree.history import own_work
from gitpolytree.history.own_work_types import Progress
from gitpolytree.sets import lookup, member_state
from gitpolytree.sets.context import Context
from gitpolytree.sets.model import Member, Record


def open_parent(ctx: Context, word: str) -> Record:
    parent = reading.open_set(ctx, word)
    for member in parent.members:
        # The new set would count the fork's code as the user's own, and so would run it.
        if ctx.trust().is_stranger(member):
            raise RefusedError(
                f"{member.name}: '{parent.name}' has code from a fork that you have not trusted",
                f"after reading it: {text.command('link', parent.name, '--trust')}",
            )
    return parent


def recorded_parent(ctx: Context, record: Record) -> Record | None:
    """The set that this one is stacked on, unless that has been removed."""
    if not record.parent:
        return None
    names = [other.name for other in lookup.every_set(ctx).records]
    return open_parent(ctx, record.parent) if record.parent in names else None


def stacked_on(record: Record, parent: Record) -> Record:
    """The record, with what it inherits. A set that exists cannot be given a parent."""
    if record.parent == parent.name:
        return record
    if record.name == parent.name:
        raise UsageError("a set cannot be stacked on itself", "give the new set another name")
    if record.members:
        onto = text.command("sync", record.name, "--onto", f"refs/heads/{parent.branch}")
        raise UsageError(
            f"'{record.name}' exists already, and is not stacked on '{parent.name}'",
            f"choose another name, or move its commits there: {onto}",
        )
    # What an agent wrote in a sandbox should not come to run outside one.
    return record._replace(parent=parent.name, sandbox=parent.sandbox)


def with_host_of(record: Record, parent: Record) -> Record:
    if record.host or parent.host not in [member.name for member in record.writable]:
        return record
    return record._replace(host=parent.host)


def inherited(record: Record, parent: Record) -> list[RepoRequest]:
    """The parent's members that the set lacks, each in the same role."""
    requests = [RepoRequest(each.repo, reference=each.reference) for each in parent.members]
    return [request for request in requests if not member_for(record, request)]


def with_bases(ctx: Context, parent: Record, requests: Sequence[RepoRequest]) -> list[RepoRequest]:
    """Repos that the parent has start from it, unless they were given a base."""

    def with_base(request: RepoRequest) -> RepoRequest:
        member = member_for(parent, request)
        if not member or request.base:
            return request
        return request._replace(base=_base_in(parent, member))

    return parallel.run_all(with_base, requests, ctx.jobs)


def _base_in(parent: Record, member: Member) -> str | None:
    """A branch with no open commits is never pushed, so no pull request could target it."""
    tip = refs.branch_tip(member.clone_git, member.branch) if member.branch else None
    if tip and own_work.measure(parent, member, tip).progress is Progress.OPEN:
        return f"refs/heads/{member.branch}"
    return like(member, existing=False).base or None


def warn_of_what_stays(ctx: Context, parent: Record) -> None:
    """A stacked set only gets the commits that are on its parent's branch."""
    states = parallel.run_all(
        lambda each: member_state.read(parent, each), parent.writable, ctx.jobs
    )
    for state in states:
        if state.changes.dirty:
            names = text.listing([*state.changes.tracked, *state.changes.untracked])
            ctx.events.warn(
                f"{state.name}: uncommitted work stays behind in '{parent.name}': {names}"
            )
        if state.drifted:
            ctx.events.warn(
                f"{state.name}: '{parent.name}' is not on its branch there, "
                "so commits that it has made elsewhere stay behind"
            )
