"""From `--pr` to a branch and the repos that have it."""

import re
from collections.abc import Sequence

from gitpolytree import parallel, text
from gitpolytree.config import repos
from gitpolytree.errors import NotFoundError, PolyError, UsageError
from gitpolytree.forges.base import Pull
from gitpolytree.forges.table import forge_of, project_of, url_of
from gitpolytree.git import refs
from gitpolytree.model import Repo
from gitpolytree.ops import selection
from gitpolytree.ops.context import Context
from gitpolytree.ops.plan import FORK_MARK, PullHead, Wanted
from gitpolytree.sets.bases import RepoView

_ADDRESS = re.compile(r"https?://([^/]+)/(.+?)/(?:pull|-/merge_requests)/(\d+)(?:[/?#].*)?")
_SHORT = re.compile(r"(?:(.*)[#!])?(\d+)")


def _locate(
    ctx: Context, spec: str, candidates: list[Wanted], host: str | None
) -> tuple[Repo, int]:
    if match := _ADDRESS.fullmatch(spec):
        for repo in (*(each.repo for each in candidates), *repos.known(ctx.config)):
            config = ctx.config_of(repo)
            project = forge_of(config, config.remote()).project
            if project and (project.host, project.path.lower()) == (
                match[1].lower(),
                match[2].lower(),
            ):
                return repos.checked(repo), int(match[3])
        raise NotFoundError(
            f"no repo has {match[1]}/{match[2]} as its remote", "clone it, and name it with -r"
        )
    if not (match := _SHORT.fullmatch(spec)):
        raise UsageError(f"'{spec}' does not name a pull request", "write N, REPO#N or its URL")
    if name := match[1] or host:
        return repos.select(ctx.config, name)[0], int(match[2])
    preferred = (each for each in candidates if each.name == ctx.config.get("host"))
    return next(preferred, candidates[0]).repo, int(match[2])


def _wanted(ctx: Context, repo: Repo, pull: Pull) -> Wanted:
    config = ctx.config_of(repo)
    remote = config.remote()
    url, project = url_of(config, remote), project_of(config, remote)
    fork_url = pull.fork and "/".join([*pull.url.split("/")[:3], f"{pull.fork}.git"])
    if pull.fork and project:  # the same protocol as the remote's, so that the same login works
        fork_url = pull.fork.join(url.rsplit(project.path, 1))
    head = PullHead(forge_of(config, remote).pull_ref.format(pull.number), fork_url, pull.branch)
    return Wanted(repo, f"{remote}/{pull.base}", existing=True, pull=head)


def resolve(
    ctx: Context, spec: str, named: Sequence[str], host: str | None
) -> tuple[str, list[Wanted]]:
    candidates = selection.named(ctx, ctx.store.blank("", ""), named, existing=True) or [
        Wanted(repo, existing=True, optional=True) for repo in repos.default_selection(ctx.config)
    ]
    repo, number = _locate(ctx, spec.strip(), candidates, host)
    config = ctx.config_of(repo)
    try:
        pull = forge_of(config, config.remote()).view(number)
    except PolyError as error:
        raise error.about(f"{repo.name}#{number}") from None
    if not refs.is_branch_name(pull.branch):
        raise UsageError(
            f"{repo.name}#{number}: {pull.branch!r} is not a valid branch name",
            "check it out by hand",
        )
    origin = f", from the fork {pull.fork}" if pull.fork else ""
    ctx.events.note(
        f"{repo.name}#{number} is the branch '{pull.branch}'{origin} ({pull.state}): {pull.url}"
    )
    others = [each for each in candidates if each.repo.path != repo.path]
    if not pull.fork:
        return pull.branch, [_wanted(ctx, repo, pull), *others]
    owner = pull.fork.rpartition("/")[0]

    def sibling(each: Wanted) -> Wanted | None:
        config = ctx.config_of(each.repo)
        found = forge_of(config, config.remote()).for_branch(pull.branch) if config.remote() else []
        for other in found:
            if other.state in ("open", "draft") and (other.fork or "").rpartition("/")[0] == owner:
                return _wanted(ctx, each.repo, other)
        # A branch of that name in our own repo is not the stranger's.
        return None if each.optional else each._replace(existing=False)

    wanted = [_wanted(ctx, repo, pull), *filter(None, parallel.run_all(sibling, others, 8))]
    taken = any(_is_taken(ctx, each, pull.branch) for each in wanted)
    return (f"{text.slug(owner)}-{pull.branch}" if taken else pull.branch), wanted


def _is_taken(ctx: Context, wanted: Wanted, branch: str) -> bool:
    """A fork's branch is often called main, or some other name that we use too."""
    config = ctx.config_of(wanted.repo)
    theirs = wanted.pull and config.git.get(f"branch.{branch}.{FORK_MARK}") == wanted.pull.fork_url
    view = RepoView(wanted.repo, config, None, [branch])
    return not theirs and bool(view.clashes(branch))
