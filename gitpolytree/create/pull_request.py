"""From `new --pr` to a branch, and the repos that have it."""

import re
from collections.abc import Sequence
from typing import NamedTuple

from gitpolytree import parallel, text
from gitpolytree.config import repos
from gitpolytree.config.repos import Repo
from gitpolytree.create import plan
from gitpolytree.create.request import PullHead, RepoRequest, named
from gitpolytree.errors import NotFoundError, PolyError, UsageError
from gitpolytree.forges.base import Forge, Pull
from gitpolytree.forges.remotes import forge_of, project_of, url_of
from gitpolytree.git import refs
from gitpolytree.sets import names
from gitpolytree.sets.context import Context
from gitpolytree.sets.repo_view import RepoView

_URL = re.compile(
    r"https?://(?P<host>[^/]+)/(?P<project>.+?)"
    r"/(?:pull|-/merge_requests)/(?P<number>\d+)(?:[/?#].*)?"
)
_SHORT = re.compile(r"(?:(?P<repo>.*)[#!])?(?P<number>\d+)")
_FORGE_JOBS = 8


class PullCheckout(NamedTuple):
    branch: str  # the name that it gets here
    requests: list[RepoRequest]


class _Location(NamedTuple):
    repo: Repo
    number: int


def resolve(ctx: Context, word: str, repo_words: Sequence[str], host: str | None) -> PullCheckout:
    """`word` is N, REPO#N or a URL, and `repo_words` are what -r gave."""
    candidates = named(ctx, ctx.store.blank("", ""), repo_words, existing=True)
    if not candidates:
        for repo in repos.default_selection(ctx.config):
            candidates.append(RepoRequest(repo, existing=True, optional=True))

    repo, number = _locate(ctx, word.strip(), candidates, host)
    pull = _look_up(ctx, repo, number)
    others = [request for request in candidates if request.repo.path != repo.path]
    if pull.fork:
        others = _others_from_fork(ctx, pull, others)
    requests = [_request_for(ctx, repo, pull), *others]
    _check_no_base_is_lost(candidates, requests)

    if pull.fork and any(_is_taken(ctx, request, pull.branch) for request in requests):
        return PullCheckout(f"{text.slug(_fork_owner(pull))}-{pull.branch}", requests)
    return PullCheckout(pull.branch, requests)


def _forge(ctx: Context, repo: Repo) -> Forge:
    config = ctx.config_of(repo)
    return forge_of(config, config.remote())


def _fork_owner(pull: Pull) -> str:
    return (pull.fork or "").rpartition("/")[0]


def _locate(ctx: Context, word: str, candidates: list[RepoRequest], host: str | None) -> _Location:
    candidate_repos = [request.repo for request in candidates]
    if url := _URL.fullmatch(word):
        known = [*candidate_repos, *repos.known(ctx.config)]
        return _Location(_repo_of(ctx, url["host"], url["project"], known), int(url["number"]))

    short = _SHORT.fullmatch(word)
    if not short:
        raise UsageError(f"'{word}' does not name a pull request", "write N, REPO#N or its URL")
    number = int(short["number"])
    if name := short["repo"] or host:
        return _Location(repos.select(ctx.config, name)[0], number)
    for repo in candidate_repos:
        if repo.name == ctx.config.get("host"):
            return _Location(repo, number)
    return _Location(candidate_repos[0], number)


def _repo_of(ctx: Context, host: str, path: str, known: Sequence[Repo]) -> Repo:
    """The repo whose remote is this project."""
    for repo in known:
        project = _forge(ctx, repo).project
        if project and project.host == host.lower() and project.path.lower() == path.lower():
            return repos.checked(repo)
    raise NotFoundError(f"no repo has {host}/{path} as its remote", "clone it, and name it with -r")


def _look_up(ctx: Context, repo: Repo, number: int) -> Pull:
    label = f"{repo.name}#{number}"
    try:
        pull = _forge(ctx, repo).view(number)
    except PolyError as error:
        raise error.about(label) from None
    if not refs.is_branch_name(pull.branch):
        message = f"{label}: {pull.branch!r} is not a valid branch name"
        raise UsageError(message, "check it out by hand")
    origin = f", from the fork {pull.fork}" if pull.fork else ""
    ctx.events.note(f"{label} is the branch '{pull.branch}'{origin} ({pull.state}): {pull.url}")
    return pull


def _request_for(ctx: Context, repo: Repo, pull: Pull) -> RepoRequest:
    ref = _forge(ctx, repo).pull_ref.format(pull.number)
    head = PullHead(ref, _fork_url(ctx, repo, pull), pull.branch)
    base = f"{ctx.config_of(repo).remote()}/{pull.base}"
    return RepoRequest(repo, base, existing=True, pull=head)


def _fork_url(ctx: Context, repo: Repo, pull: Pull) -> str | None:
    if not pull.fork:
        return None
    config = ctx.config_of(repo)
    project = project_of(config, config.remote())
    if not project:
        site = "/".join(pull.url.split("/")[:3])
        return f"{site}/{pull.fork}.git"
    # The remote's own URL with another project in it, so that the same login works.
    before, _, after = url_of(config, config.remote()).rpartition(project.path)
    return f"{before}{pull.fork}{after}"


def _others_from_fork(ctx: Context, pull: Pull, others: list[RepoRequest]) -> list[RepoRequest]:
    """Another repo joins if the same owner has an open pull request there from the same branch."""

    def from_fork(request: RepoRequest) -> RepoRequest | None:
        if ctx.config_of(request.repo).remote():
            for other in _forge(ctx, request.repo).for_branch(pull.branch):
                if other.is_open and _fork_owner(other) == _fork_owner(pull):
                    return _request_for(ctx, request.repo, other)
        # A branch of that name in our own repo is not the stranger's.
        return None if request.optional else request._replace(existing=False)

    return [request for request in parallel.run_all(from_fork, others, _FORGE_JOBS) if request]


def _check_no_base_is_lost(candidates: list[RepoRequest], requests: list[RepoRequest]) -> None:
    with_pull = {request.repo.path for request in requests if request.pull}
    for candidate in candidates:
        if candidate.base and candidate.repo.path in with_pull:
            raise UsageError(
                f"{candidate.name} takes its base from its pull request, "
                f"so it cannot start from '{candidate.base}'",
                f"leave out :{candidate.base}; `git poly sync --onto BASE` can move it afterwards",
            )


def _is_taken(ctx: Context, request: RepoRequest, branch: str) -> bool:
    """A fork's branch is often called main, or by some other name that we use too."""
    view = RepoView(ctx, request.repo, branches=[branch])
    if request.pull and plan.marked_fork(view, branch) == request.pull.fork_url:
        return False
    return bool(view.clashes(branch) or names.differing_in_case(view, branch))
