"""Push the members that have commits, after checking every one of them."""

import re
from typing import NamedTuple

from gitpolytree import parallel, text
from gitpolytree.errors import PolyError, RefusedError, UsageError, combine
from gitpolytree.git import layout, refs, remote, worktrees
from gitpolytree.git.run import git
from gitpolytree.model import Member, Record
from gitpolytree.ops import fetching, lookup
from gitpolytree.ops.context import Context
from gitpolytree.process import Result
from gitpolytree.sets import assess, progress, rewrites
from gitpolytree.sets.names import is_placeholder

_VERDICT = re.compile(r"^(.)\t[^\t]*\t(.*)$", re.M)


class Push(NamedTuple):
    member: Member
    action: str  # new, update, force or current; or why it is skipped: untouched or merged
    branch: str = ""
    tip: str = ""
    lease: str = ""  # the remote's commit that a forced push may replace
    done: bool = False

    @property
    def name(self) -> str:
        return self.member.name

    @property
    def skipped(self) -> bool:
        return self.action in ("untouched", "merged")

    @property
    def target(self) -> str:
        return self.member.push_branch or self.branch


class Pushed(NamedTuple):
    record: Record
    pushes: list[Push]
    pulls: dict[str, str]  # URLs by member
    failure: PolyError | None = None


class PullText(NamedTuple):
    title: str | None = None
    body: str | None = None
    draft: bool = False


def _plan(record: Record, member: Member, allow_dirty: bool) -> Push:
    seen = assess.glance(member)
    changes, branch = seen.changes, seen.branch
    if seen.operation:
        raise RefusedError(f"a {seen.operation} is in progress", "finish it first")
    if changes.dirty and not allow_dirty:
        commit = text.command("commit", "--set", record.name, "-A", "-m", "MESSAGE")
        raise RefusedError(
            f"uncommitted changes: {changes.summary()}",
            f"commit them with `{commit}`, or use --allow-dirty",
        )
    back = f"go back first: {text.git_command(member.path, 'switch', member.branch or '')}"
    if not branch or not changes.head:
        raise RefusedError("HEAD is detached", back)
    state = progress.measure(member, branch, changes.head).state
    if state != "open":
        return Push(member, state, branch)
    if is_placeholder(branch):
        hint = f"name it first: {text.command('rename', '--set', record.name, 'NEW')}"
        raise RefusedError(f"'{branch}' is a placeholder", hint)
    if refs.is_base_branch(member, branch):
        raise RefusedError(f"it is on its base branch '{branch}'", back)
    if not member.push_remote:
        hint = f"add one: {text.git_command(member.source, 'remote', 'add', 'origin', 'URL')}"
        raise UsageError("it has no remote to push to", hint)
    return Push(member, "update", branch, changes.head)


def _call(push: Push, step: str, *options: str) -> remote.Call:
    """An explicit refspec, so that push.default and the remote's own settings do not count."""
    target = push.member.push_remote or ""
    settings = (
        "-c",
        "core.abbrev=no",
        *(() if fetching.is_url(target) else ("-c", f"remote.{target}.mirror=false")),
    )
    refspec = f"refs/heads/{push.branch}:refs/heads/{push.target}"
    args = (*settings, "push", "--porcelain", "--no-follow-tags", *options, "--", target, refspec)
    return remote.Call(push.name, push.member.path, target, args, step)


def _answered(result: Result) -> bool:
    return bool(_VERDICT.search(result.text))


def _judge(record: Record, push: Push, call: remote.Call, result: Result) -> Push:
    """From a forced dry run, which names the remote's commit when ours does not contain it."""
    if not _answered(result):
        raise remote.unreachable(call, result, "check the network and your login, then push again")
    member = push.member
    for flag, summary in _VERDICT.findall(result.text):
        theirs = refs.OBJECT_ID.search(summary) if flag == "+" else None
        known = theirs and refs.commit_of(member.source, theirs[0])
        # Only what our own sync rewrote may be replaced; anything else is someone's new work.
        if known and any(
            refs.commit_of(member.source, old) and refs.is_ancestor(member.source, known, old)
            for old in rewrites.read(record, member.name)
        ):
            push = push._replace(action="force", lease=known)
        elif flag in "+!":
            pull = text.git_command(member.path, "pull", "--rebase", call.remote, push.target)
            force = "git push --force-with-lease --force-if-includes"
            raise RefusedError(
                f"'{push.target}' on {call.remote} has commits that are not in this branch",
                f"take them in: {pull}\nor, if you rewrote them yourself, run there: {force}",
            )
        elif push.action != "force":
            push = push._replace(action={"*": "new", "=": "current"}.get(flag, "update"))
    return push


def _check_remotes(ctx: Context, record: Record, pushes: list[Push]) -> list[Push]:
    calls = [
        _call(push, "checking", "--dry-run", "--force", "--no-verify", "--recurse-submodules=no")
        for push in pushes
    ]
    results = remote.run_calls(calls, ctx.network_jobs, ctx.events, _answered)
    answers = dict(zip(pushes, zip(calls, results, strict=True), strict=True))
    return parallel.run_all(lambda push: _judge(record, push, *answers[push]), pushes, 1)


def _send(ctx: Context, pushes: list[Push]) -> list[Push | PolyError]:
    def reached(result: Result) -> bool:
        # A pre-push hook that says no is an answer too, and must not be run again.
        return _answered(result) or "failed to push some refs" in result.err

    due = [push for push in pushes if push.action != "current"]
    calls = [
        _call(
            p,
            "pushing",
            *([f"--force-with-lease=refs/heads/{p.target}:{p.lease}"] if p.lease else []),
        )
        for p in due
    ]
    results = dict(
        zip(due, remote.run_calls(calls, ctx.network_jobs, ctx.events, reached), strict=True)
    )

    def finish(push: Push) -> Push:
        member, result = push.member, results.get(push)
        if result and result.code:
            if not reached(result):
                raise remote.unreachable(calls[due.index(push)], result, "")
            why = (
                "".join(f"\n{summary}" for _, summary in _VERDICT.findall(result.text))
                or result.text
            )
            raise PolyError(f"the push was rejected:{text.tail(result.err + why)}")
        if tracking := fetching.tracking_ref(member, push.branch):
            config = ctx.config_of(member).git
            upstream = (
                config.get(f"branch.{push.branch}.remote"),
                config.get(f"branch.{push.branch}.merge"),
            )
            with layout.repo_lock(member.source):
                if upstream != (member.push_remote, f"refs/heads/{push.branch}"):
                    worktrees.set_upstream(member.source, push.branch, member.push_remote or "")
                if not config.get(f"remote.{member.push_remote}.fetch", "").startswith(
                    "+refs/heads/*:"
                ):
                    git(
                        member.source, "update-ref", tracking, push.tip
                    )  # bare and single-branch clones
        return push._replace(done=True)

    return parallel.attempt_all(finish, pushes, ctx.jobs)


def push(
    ctx: Context,
    word: str | None,
    allow_dirty: bool = False,
    pull: PullText | None = None,
    dry_run: bool = False,
) -> Pushed:
    from gitpolytree.ops import pull_requests

    with lookup.changing_set(ctx, word) as record:
        try:
            plans = parallel.run_all(
                lambda m: _plan(record, _with_remote(ctx, m), allow_dirty),
                record.writable,
                ctx.jobs,
            )
            due = _check_remotes(ctx, record, [plan for plan in plans if not plan.skipped])
            wanted = [plan.member for plan in plans if plan.action != "untouched"]
            known = pull_requests.look_up(ctx, wanted) if pull else {}
        except PolyError as error:
            raise error.leaving("Nothing was pushed.") from None
        results = [*due] if dry_run else _send(ctx, due)
        outcome = {p.name: p for p in (*plans, *due, *results) if isinstance(p, Push)}
        sent = [p for p in outcome.values() if p.done]
        for each in sent:
            rewrites.write(record, each.name, ())
        if sent:  # with the remotes that they went to
            ctx.store.save(record := record.with_members(*(each.member for each in sent)))
        pushed = Pushed(record, [*outcome.values()], {})
        if failures := [result for result in results if isinstance(result, PolyError)]:
            left = text.listing((p.name for p in due if not outcome[p.name].done), 20)
            failed = combine(failures).leaving(
                f"Pushed: {text.listing((p.name for p in sent), 20) or 'none'}. Not pushed: {left}."
            )
            failed.hint = "mend that, then run the same command to push the rest"
            return pushed._replace(failure=failed)
        if pull and not dry_run:
            urls, failure = pull_requests.open_linked(
                ctx, record, [p.member for p in sent], known, *pull
            )
            return pushed._replace(pulls=urls, failure=failure)
    return pushed


def _with_remote(ctx: Context, member: Member) -> Member:
    """Remotes may have been added or configured since the set was made."""
    if member.push_branch:
        return member
    config = ctx.config_of(member)
    return member._replace(
        push_remote=config.push_remote(), remote=member.remote or config.remote()
    )
