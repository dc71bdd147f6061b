"""Push the members that have commits, after checking every one of them."""

from collections.abc import Mapping, Sequence
from typing import NamedTuple

from gitpolytree import parallel, text
from gitpolytree.access.changing import changing_set
from gitpolytree.errors import PolyError, RefusedError, UsageError, on_failure
from gitpolytree.forges import pull_requests
from gitpolytree.forges.base import Pull
from gitpolytree.forges.pull_requests import PullText
from gitpolytree.git import commits, push_guard, refs
from gitpolytree.history import own_work, publishing, pushing, resuming
from gitpolytree.history.own_work_types import Progress
from gitpolytree.history.pushing import Push, PushAction
from gitpolytree.landing import targets
from gitpolytree.launch import collect
from gitpolytree.parallel import Results
from gitpolytree.sets import describe, lookup, member_state
from gitpolytree.sets.context import Context
from gitpolytree.sets.member_state import MemberState
from gitpolytree.sets.model import Member, Record
from gitpolytree.sets.stored import Json


class PushRequest(NamedTuple):
    set: str | None
    repos: Sequence[str] = ()
    allow_dirty: bool = False
    force_with_lease: bool = False
    pr: bool = False
    title: str | None = None
    body: str | None = None
    draft: bool = False
    dry_run: bool = False


class PushResult(NamedTuple):
    record: Record
    pushes: list[Push]
    pull_urls: Mapping[str, str]  # by member
    failure: PolyError | None = None


def run(ctx: Context, request: PushRequest) -> PushResult:
    if not request.pr and (request.title or request.body or request.draft):
        raise UsageError("--title, --body and --draft describe pull requests", "add --pr")

    with changing_set(ctx, request.set, dry_run=request.dry_run) as record:
        members = lookup.writable_named(record, request.repos)
        if not request.dry_run:
            record = resuming.accept_finished_by_hand(ctx, record)
        with on_failure("Nothing was pushed."):
            pushes = _plan(ctx, record, [member.name for member in members], request)
            known_pulls = _look_up_pulls(ctx, record, pushes) if request.pr else {}
            due = [each.member for each in pushes if not each.is_skipped]
            arrangement = targets.arrange(ctx, record, due) if request.pr else None
        if request.dry_run:
            return PushResult(record, pushes, {})

        results = pushing.send(ctx, record, [each for each in pushes if not each.is_skipped])
        sent = list(results.done.values())
        record = record.with_members(*(each.member for each in sent))
        ctx.store.save(record)  # with the remotes that they went to

        pushes = [results.done.get(each.name, each) for each in pushes]
        hint = "fix that, then run the same command to push the rest"
        failure = results.partial_failure("pushed", hint)
        if failure or not request.pr:
            return PushResult(record, pushes, {}, failure)

        urls, failure = pull_requests.open_linked(
            ctx,
            record,
            [each.member for each in sent],
            known_pulls,
            PullText(request.title, request.body, draft=request.draft),
            {each.name: _messages(each) for each in sent},
            arrangement,
        )
        return PushResult(record, pushes, urls, failure)


def run_on_team(ctx: Context, request: PushRequest, team: str) -> Results[PushResult]:
    """Each set is checked and pushed by itself, so one that is refused holds up no other."""
    lookup.refuse_set_with_team(request.set, team)
    if request.repos or request.force_with_lease:
        raise UsageError("--team takes neither -r nor --force-with-lease", "name one set instead")
    records = lookup.team(ctx, team)
    results = parallel.for_each(lambda each: run(ctx, request._replace(set=each.name)), records, 1)
    for name, result in results.done.items():
        if result.failure:
            results.failed[name] = result.failure.about(name)
    return results


def _plan(ctx: Context, record: Record, names: list[str], request: PushRequest) -> list[Push]:
    def plan_member(member: Member) -> Push:
        return _plan_member(ctx, record, _with_present_remotes(ctx, member), request)

    members = [member for member in record.members if member.name in names]
    planned = parallel.run_all(plan_member, members, ctx.jobs)
    due = [each for each in planned if not each.is_skipped]
    rehearsed = pushing.rehearse(ctx, record, due, force_with_lease=request.force_with_lease)
    by_name = {each.name: each for each in rehearsed}
    return [by_name.get(each.name, each) for each in planned]


def _with_present_remotes(ctx: Context, member: Member) -> Member:
    """Remotes may have been added or configured since the set was made."""
    if member.push_branch:
        return member
    config = ctx.config_of(member)
    remote = member.remote or config.remote()
    return member._replace(push_remote=config.push_remote(), remote=remote)


def _plan_member(ctx: Context, record: Record, member: Member, request: PushRequest) -> Push:
    state = member_state.read(record, member)
    state.require_no_operation()
    if record.was_sandboxed and (aside := collect.side_branches(record, member)):
        ctx.warn_once(f"{member.name}: not pushing the sandbox's commits on {text.listing(aside)}")
    if state.changes.dirty and not request.allow_dirty:
        commit = text.command("commit", "--set", record.name, "-A", "-m", "MESSAGE")
        raise RefusedError(
            f"uncommitted changes: {state.changes.summary()}",
            f"commit them with `{commit}`, or use --allow-dirty",
        )

    tip = refs.branch_tip(member.git, member.branch or "") if state.drifted else state.changes.head
    work = own_work.compare_with_base(record, member, tip) if tip else None
    if not work or work.progress is Progress.OPEN or _has_commits_elsewhere(state):
        state.require_own_branch()
    if not work:
        raise RefusedError("its branch has no commits", "commit there first")
    if work.progress is not Progress.OPEN:
        return Push(member, PushAction(work.progress), work)

    if push_guard.is_placeholder(member.branch):
        hint = f"name it first: {text.command('rename', '--set', record.name, 'NEW')}"
        raise RefusedError(f"'{member.branch}' is a placeholder", hint)
    if not member.push_remote:
        hint = f"add one: {text.git_command(member.clone, 'remote', 'add', 'origin', 'URL')}"
        raise UsageError("it has no remote to push to", hint)
    if request.pr and work.base_is_gone:
        raise own_work.base_is_gone(record, member)
    publishing.check_commits(ctx, record, member, work)
    return Push(member, PushAction.UPDATE, work)


def _has_commits_elsewhere(state: MemberState) -> bool:
    """Whether it has drifted to commits that the user might expect this push to publish."""
    at = state.changes.head
    return state.drifted and at is not None and commits.is_unpushed(state.member.git, at)


def _look_up_pulls(ctx: Context, record: Record, pushes: Sequence[Push]) -> dict[str, Pull]:
    """Before anything is pushed, this also proves the login. The others' are for the links."""
    planned = {each.name: each for each in pushes}
    members = []
    for member in record.writable:
        each = planned.get(member.name)
        if not each or each.action is not PushAction.UNTOUCHED:
            members.append(each.member if each else member)
    found = pull_requests.look_up(ctx, members).require_all()
    return {name: pull for name, pull in found.items() if pull}


def _messages(each: Push) -> list[str]:
    own = [commit.id for commit in each.work.commits if not commit.is_merge]
    return commits.messages(each.member.git, own) if own else []


def as_json(result: PushResult) -> Json:
    repos = {
        each.name: {
            "action": each.action,
            "pushed": each.done,
            "pr": result.pull_urls.get(each.name),
            "leaving": [
                {"id": commit.id, "subject": commit.subject, "author": commit.author}
                for commit in reversed(each.leaving)
            ],
        }
        for each in result.pushes
    }
    return describe.one_set(result.record, repos)
