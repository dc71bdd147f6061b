"""What `new` and `add` are asked for, repo by repo, and which of that a set still needs."""

import os
from collections.abc import Callable, Iterable, Sequence
from typing import NamedTuple

from gitpolytree import text
from gitpolytree.config import repos
from gitpolytree.config.repos import Repo
from gitpolytree.errors import RefusedError, UsageError
from gitpolytree.git import commits, layout, refs
from gitpolytree.sets import lookup
from gitpolytree.sets.context import Context
from gitpolytree.sets.model import Health, Member, Origin, Record

PickRepos = Callable[[list[Repo]], list[Repo]]


class PullHead(NamedTuple):
    """Where a pull request's commits are."""

    ref: str  # on the base repo's remote, such as refs/pull/7/head
    fork_url: str | None
    branch: str

    def tracking_ref(self, remote: str | None) -> str:
        return f"refs/remotes/{remote}/{self.ref.removeprefix('refs/')}"


class RepoRequest(NamedTuple):
    """How one repo is to join a set."""

    repo: Repo
    base: str | None = None
    reference: bool = False
    existing: bool = False  # take the branch if it is there
    optional: bool = False  # leave the repo out if the branch is not there
    take: bool = False  # move the clone's work into the member
    pull: PullHead | None = None
    replaces: Member | None = None  # the reference to make writable, or the member to make again

    @property
    def name(self) -> str:
        return self.repo.name

    @property
    def is_upgrade(self) -> bool:
        """Whether a reference is to become writable."""
        return self.replaces is not None and self.replaces.reference and not self.reference

    @property
    def is_repair(self) -> bool:
        """Whether a member whose worktree is gone is to be made again."""
        return self.replaces is not None and not self.is_upgrade


class RepoWord(NamedTuple):
    """The two parts of REPO[:BASE]."""

    repo: str
    base: str | None


def split_word(word: str) -> RepoWord:
    """A ref cannot hold a colon, but a path can."""
    word = word.strip()
    repo, colon, base = word.rpartition(":")
    if not colon or os.path.isdir(os.path.expanduser(word)):
        return RepoWord(word, None)
    if not base:  # most likely an unset shell variable
        raise UsageError(f"the base in '{word}' is empty", "give one, or leave out the colon")
    return RepoWord(repo, base)


def named(
    ctx: Context,
    record: Record,
    words: Iterable[str],
    base: str | None = None,
    *,
    reference: bool = False,
    existing: bool = False,
) -> list[RepoRequest]:
    """The requests that REPO[:BASE] words make. `base` is for those that name none."""
    requests = []
    for word in words:
        name, own_base = split_word(word)
        if member := record.member(name):
            found = [member.repo]
        else:
            found = repos.select(ctx.config, name, [member.clone for member in record.members])
        for repo in found:
            request = RepoRequest(repo, own_base or base, reference=reference, existing=existing)
            requests.append(request)
    return requests


def by_default(
    ctx: Context, base: str | None, pick: PickRepos, *, existing: bool
) -> list[RepoRequest]:
    """For when no repo is named. `pick` narrows them down, unless poly.group has done so."""
    found = repos.default_selection(ctx.config)
    if existing:
        return [RepoRequest(repo, base, existing=True, optional=True) for repo in found]
    if not ctx.config.get("group"):
        found = pick(found)
    return [RepoRequest(repo, base) for repo in found]


def left_unfinished(record: Record, unfinished: Record, base: str | None) -> list[RepoRequest]:
    """The requests that a creation had not carried out when it was cut short."""
    requests = []
    for member in unfinished.members:
        if record.member(member.name):
            continue
        request = like(member, existing=member.origin is not Origin.OWN)
        if base and not member.reference:
            request = request._replace(base=base)
        requests.append(request)
    return requests


def distinct(requests: Sequence[RepoRequest]) -> list[RepoRequest]:
    """A repo that is named again, say after its group, keeps its place. The later request wins."""
    repos.require_distinct([request.repo for request in requests])
    return list({request.name: request for request in requests}.values())


def like(member: Member, *, existing: bool) -> RepoRequest:
    """The request that would make this member again."""
    base = member.base.removeprefix("refs/remotes/")
    return RepoRequest(member.repo, base, reference=member.reference, existing=existing)


def member_for(record: Record, request: RepoRequest) -> Member | None:
    """The member that the set already has for this repo."""
    return next((member for member in record.members if member.clone == request.repo.path), None)


def still_needed(
    record: Record, requests: Sequence[RepoRequest], *, upgrade: bool
) -> list[RepoRequest]:
    """The members whose worktrees are gone, and then the requested repos that the set lacks.

    With `upgrade`, a reference that is requested as writable is needed too.
    """
    needed = {}
    for member in record.members:
        if member.health() is Health.MISSING:
            layout.require_git_dir(member.clone)
            needed[member.name] = like(member, existing=True)._replace(replaces=member)
        else:
            lookup.require_healthy(record, [member])

    for request in requests:
        known = member_for(record, request)
        if not known:
            needed[request.name] = request
        elif upgrade and known.reference and not request.reference and known.name not in needed:
            needed[known.name] = _upgrade(known, request)

    present = [member.repo for member in record.members]
    repos.require_distinct([*present, *(request.repo for request in needed.values())])
    return list(needed.values())


def _upgrade(reference: Member, request: RepoRequest) -> RepoRequest:
    head = refs.commit_of(reference.git, "HEAD") or reference.first_commit
    if commits.is_on_no_branch(reference.git, head, reference.first_commit, reference.base_commit):
        hint = f"keep them first: {text.git_command(reference.path, 'branch', 'NAME')}"
        raise RefusedError(f"{reference.name}: it has commits on its detached HEAD", hint)
    same = like(reference, existing=request.existing)
    return same._replace(
        base=request.base or same.base,
        reference=False,
        replaces=reference._replace(first_commit=head),  # where a failure has to put it back
    )
