"""Asking each remote what a push would do, and then pushing."""

from collections.abc import Sequence
from contextlib import ExitStack
from enum import StrEnum
from typing import NamedTuple

from gitpolytree import parallel, text
from gitpolytree.errors import PolyError, RefusedError
from gitpolytree.git import branches, commits, hooks, push, reflog, refs, remote
from gitpolytree.git.commits import Commit
from gitpolytree.git.handle import Git
from gitpolytree.git.push import Destination, Flag, RefUpdate
from gitpolytree.git.remote import Answer
from gitpolytree.history import choices, forced_remote, planning, pushed_branch
from gitpolytree.history.own_work_types import OwnWork
from gitpolytree.history.pushed_branch import PushedBranch, Relation
from gitpolytree.launch import sandbox_hooks
from gitpolytree.parallel import Results
from gitpolytree.sets.context import Context
from gitpolytree.sets.model import Member, Record

_CHECK_THE_NETWORK = "check the network and your login, then push again"


class PushAction(StrEnum):
    NEW = "new"
    UPDATE = "update"
    FORCE = "force"
    CURRENT = "current"  # the remote has it already
    UNTOUCHED = "untouched"  # there are no commits to push
    MERGED = "merged"


class Push(NamedTuple):
    member: Member
    action: PushAction
    work: OwnWork
    replacing: str | None = None  # the remote's commit, if the push is forced
    leaving: Sequence[Commit] = ()  # what --force-with-lease takes off the remote
    needs_terminal: bool = False  # the remote asks for a password
    done: bool = False

    @property
    def name(self) -> str:
        return self.member.name

    @property
    def is_skipped(self) -> bool:
        return self.action in (PushAction.UNTOUCHED, PushAction.MERGED)

    @property
    def destination(self) -> Destination:
        member = self.member
        branch = member.push_branch or member.branch or ""
        return Destination(member.push_remote or "", branch, is_url=member.pushes_to_url)


def with_authors(some: Sequence[Commit]) -> str:
    return text.indented([f"{commit} ({commit.author})" for commit in reversed(some)], 50)


def rehearse(
    ctx: Context, record: Record, pushes: Sequence[Push], *, force_with_lease: bool
) -> list[Push]:
    """Each push as the remote would take it. Raises if any would fail or lose commits."""
    calls = [
        push.rehearse(each.name, each.member.git, each.work.tip, each.destination)
        for each in pushes
    ]
    answers = remote.run_calls(calls, ctx.network_jobs, ctx.events, push.was_answered)
    by_name = {answer.call.name: answer for answer in answers}

    def judge(each: Push) -> Push:
        answer = by_name[each.name]
        updates = push.updates(answer)
        if not updates:
            raise remote.unreachable(answer, _CHECK_THE_NETWORK)
        each = each._replace(needs_terminal=answer.prompted)
        for update in updates:  # there are several if the remote has several URLs
            if update.flag is Flag.REJECTED:
                raise RefusedError(f"the remote would reject the push: {update.summary}")
            if theirs := update.replaced_commit:
                return _forced(ctx, record, each, theirs, allowed=force_with_lease)
            if update.flag is Flag.FAST_FORWARD and not force_with_lease:
                _refuse_if_rewound(ctx, record, each, update)
        flags = {update.flag for update in updates}
        if flags == {Flag.UP_TO_DATE}:
            return each._replace(action=PushAction.CURRENT)
        return each._replace(action=PushAction.NEW if Flag.NEW in flags else PushAction.UPDATE)

    return parallel.in_turn(judge, pushes)


def _forced(ctx: Context, record: Record, each: Push, theirs: str, *, allowed: bool) -> Push:
    """The remote is at a commit that our branch does not contain."""
    member = each.member
    if member.tracking_ref:
        was_known = each.work.pushed_tip == theirs
    else:
        was_known = refs.commit_of(member.git, theirs) is not None
    if not was_known:
        _fetch_branch(ctx, each)
    if not refs.commit_of(member.git, theirs):
        raise RefusedError("the remote's branch has just changed", "push again")

    pushed = pushed_branch.compare(record, member, each.work, theirs)
    forced = each._replace(action=PushAction.FORCE, replacing=theirs)
    if pushed.relation is Relation.REWRITTEN_BY_SYNC:
        return forced
    # As in git, the lease is on what was last fetched. Nobody has seen anything newer yet.
    if allowed and was_known:
        if returning := pushed.withdrawn.commits:
            warning = "someone took these off the remote, and this puts them back:"
            ctx.events.warn(f"{member.name}: {warning}{with_authors(returning)}")
        return forced._replace(leaving=pushed.leaving)

    where = f"'{each.destination.branch}' on {each.destination.remote}"
    message = f"{where} has commits that are not in this branch:{with_authors(pushed.leaving)}"
    raise RefusedError(message, _way_forward(record, each, pushed))


def _refuse_if_rewound(ctx: Context, record: Record, each: Push, update: RefUpdate) -> None:
    """If someone took commits off the remote's branch, a mere fast-forward would put them back."""
    member, known = each.member, each.work.pushed_tip
    found = refs.OBJECT_ID.search(update.summary)  # it reads OLD..NEW
    if not found or not known:
        return
    theirs = found[0]
    if not commits.is_ancestor(member.git, known, theirs):
        _fetch_branch(ctx, each)
    withdrawn = forced_remote.find(member, each.work, theirs).commits
    if not withdrawn:
        return
    where = f"'{each.destination.branch}' on {each.destination.remote}"
    pull = text.command("pull", record.name, "-r", member.name)
    force = text.command("push", record.name, "-r", member.name, "--force-with-lease")
    raise RefusedError(
        f"someone took these off {where}, and this would put them back:{with_authors(withdrawn)}",
        f"take them out here too: {pull}\nor put them back on purpose: {force}",
    )


def _fetch_branch(ctx: Context, each: Push) -> None:
    member, destination = each.member, each.destination
    call = push.fetch_commits_only(each.name, member.clone_git, destination)
    if member.tracking_ref:
        refspec = remote.refspec_if_present(destination.remote, destination.branch)
        call = remote.fetch(each.name, member.clone_git, destination.remote, [refspec])
    remote.require([call], 1, ctx.events, _CHECK_THE_NETWORK)


def _way_forward(record: Record, each: Push, pushed: PushedBranch) -> str:
    member = each.member
    if pushed.relation is Relation.REWRITTEN_AND_NEWER:
        return f"take the new ones in first: {planning.pick_command(member, pushed.incoming)}"
    if pushed.relation is Relation.REWRITTEN_ON_BOTH_SIDES:
        return choices.after_both_rewrote(record, member, pushed)
    if pushed.relation is Relation.REMOTE_IS_NEWER:
        pull = text.command("pull", record.name, "-r", member.name)
        if not member.tracking_ref:
            words = ("pull", "--no-rebase", each.destination.remote, each.destination.branch)
            pull = text.git_command(member.path, *words)
        return f"take them in: {pull}"
    force = text.command("push", record.name, "-r", member.name, "--force-with-lease")
    if pushed.relation is Relation.LACKS_PUSHED_COMMITS:
        return f"to see what forcing would remove: {force} --dry-run"
    return f"you have rewritten them; to replace them: {force}"


def send(ctx: Context, record: Record, pushes: Sequence[Push]) -> Results[Push]:
    with ExitStack() as hooks_in_place:
        calls = {}
        for each in pushes:
            if each.action is not PushAction.CURRENT:
                running_hooks = sandbox_hooks.git_running_hooks(ctx, record, each.member)
                calls[each.name] = _call(each, hooks_in_place.enter_context(running_hooks))
        return _send(ctx, pushes, calls)


def _send(ctx: Context, pushes: Sequence[Push], calls: dict[str, remote.Call]) -> Results[Push]:
    due = [each for each in pushes if each.name in calls]

    def is_final(answer: Answer) -> bool:
        # With no answer, either the connection failed or a pre-push hook said no. Git's words
        # for the two are translated, and a hook must not run twice.
        return push.was_answered(answer) or hooks.may_run(answer.call.git, "pre-push")

    silent = [calls[each.name] for each in due if not each.needs_terminal]
    answers = remote.run_calls(silent, ctx.network_jobs, ctx.events, is_final)
    for each in due:
        if each.needs_terminal:
            answers.append(remote.run_one(calls[each.name], ctx.events, prompts=True))
    by_name = {answer.call.name: answer for answer in answers}

    def finish(each: Push) -> Push:
        answer = by_name.get(each.name)
        if answer and answer.result.code:
            if not is_final(answer):
                raise remote.unreachable(answer, "")
            raise PolyError(f"the push was rejected:{text.tail(push.failure_text(answer))}")
        _note_as_pushed(ctx, each)
        return each._replace(done=True)

    return parallel.for_each(finish, pushes, ctx.jobs)


def _call(each: Push, git: Git) -> remote.Call:
    """Only the commit that was checked may go. A hook expects to be given the branch, though."""
    member = each.member
    is_unmoved = refs.branch_tip(member.git, member.branch or "") == each.work.tip
    source = f"refs/heads/{member.branch}" if is_unmoved else each.work.tip
    return push.send(each.name, git, source, each.destination, replacing=each.replacing)


def _note_as_pushed(ctx: Context, each: Push) -> None:
    member = each.member
    if not member.tracking_ref or not member.branch or not member.push_remote:
        return
    config = ctx.config_of(member).git
    prefix = f"branch.{member.branch}"
    upstream = (config.get(f"{prefix}.remote"), config.get(f"{prefix}.merge"))
    if upstream != (member.push_remote, f"refs/heads/{member.branch}"):
        branches.set_upstream(member.clone_git, member.branch, member.push_remote)

    # In a bare or single-branch clone, git does not move the remote-tracking branch itself.
    if not config.get(f"remote.{member.push_remote}.fetch", "").startswith("+refs/heads/*:"):
        refs.overwrite(member.clone_git, member.tracking_ref, each.work.tip, why=reflog.PUSHED)
