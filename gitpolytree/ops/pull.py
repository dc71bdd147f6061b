"""Bring in the set's own branch from the remotes. It shares the engine and the proofs of `sync`."""

from collections.abc import Sequence
from typing import NamedTuple

from gitpolytree import parallel, text
from gitpolytree.access import reading
from gitpolytree.access.changing import changing_set, require_no_sandboxed_agent
from gitpolytree.config import repos
from gitpolytree.config.repos import Repo
from gitpolytree.errors import on_failure
from gitpolytree.git import layout, push, refs, remote
from gitpolytree.git.handle import Git
from gitpolytree.history import planning, resuming, syncing
from gitpolytree.history.stopped_sync import Move
from gitpolytree.history.syncing import SyncResult
from gitpolytree.sets import lookup
from gitpolytree.sets.context import Context
from gitpolytree.sets.model import Member, Record


class PullBranchRequest(NamedTuple):
    set: str | None
    repos: Sequence[str] = ()
    fetch: bool = True
    dry_run: bool = False


def run(ctx: Context, request: PullBranchRequest) -> SyncResult:
    def plan(member: Member) -> Move:
        return planning.plan_pull(record, planning.ready_state(record, member))

    with changing_set(ctx, request.set, dry_run=request.dry_run) as record:
        require_no_sandboxed_agent(record)
        named = lookup.writable_named(record, request.repos)
        with on_failure("Nothing was changed."):
            record = resuming.make_way_for_new(ctx, record, dry_run=request.dry_run)
            if request.fetch:
                record = reading.fetched(ctx, record, named)
            moves = parallel.run_all(plan, lookup.writable_named(record, request.repos), ctx.jobs)

        if not request.repos:
            _name_other_repos(ctx, record, ask_remotes=request.fetch)
        if request.dry_run:
            return SyncResult(record, moves, {})
        return syncing.start(ctx, record, moves, "pull")


def _name_other_repos(ctx: Context, record: Record, *, ask_remotes: bool) -> None:
    """A colleague may have taken the feature into another repo. One that is offline is left out."""

    def has_branch(repo: Repo) -> bool:
        name, git = ctx.config_of(repo).push_remote(), Git.at(repo.path)
        if not name or not ask_remotes:
            return bool(refs.exactly(git, [f"refs/remotes/{name}/{record.branch}"]))
        answer = remote.run_one(
            push.ask_for_branch(repo.name, git, name, record.branch), ctx.events
        )
        return answer.result.code == 0

    clones = {member.clone for member in record.writable}
    known = [repo for repo in repos.known(ctx.config) if layout.git_dir(repo.path)]
    others = [repo for repo in known if layout.clone_of(repo.path) not in clones]
    answers = parallel.for_each(has_branch, others, ctx.network_jobs).done
    if found := [name for name, has_it in answers.items() if has_it]:
        add = text.command("add", "--existing", *found, "--set", record.name)
        ctx.events.note(f"'{record.branch}' is also in {text.listing(found)}; to take it in: {add}")
