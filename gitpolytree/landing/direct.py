"""Landing without a forge, by fast-forwarding each base on its remote or else in the clone."""

from collections.abc import Sequence

from gitpolytree import parallel, text
from gitpolytree.errors import PolyError, RefusedError
from gitpolytree.git import commit as git_commit
from gitpolytree.git import commits, fast_forward, push, refs, remote, trees
from gitpolytree.git.push import Destination, Flag
from gitpolytree.history import coming_back, merged, publishing
from gitpolytree.landing import in_clone, proof
from gitpolytree.landing.steps import LandingAction, Step, sync_command
from gitpolytree.launch import sandbox_hooks
from gitpolytree.sets.context import Context
from gitpolytree.sets.model import Record


def check(ctx: Context, record: Record, steps: Sequence[Step], *, squash: bool) -> list[Step]:
    """The steps as they will be taken. Raises unless each base can move, and may have the work."""
    action = LandingAction.SQUASH if squash else LandingAction.FAST_FORWARD
    steps = [step._replace(action=action) for step in steps]
    steps = parallel.run_all(lambda step: _check_here(ctx, record, step), steps, ctx.jobs)

    calls = [
        push.rehearse(step.name, step.member.git, step.work.tip, destination)
        for step in steps
        if (destination := _destination(step))
    ]
    answers = remote.run_calls(calls, ctx.network_jobs, ctx.events, push.was_answered)
    by_name = {answer.call.name: answer for answer in answers}

    def judge(step: Step) -> Step:
        answer = by_name.get(step.name)
        if not answer:
            return step
        if not push.was_answered(answer):
            raise remote.unreachable(answer, proof.CHECK_THE_NETWORK)
        if any(update.flag is not Flag.FAST_FORWARD for update in push.updates(answer)):
            raise _is_behind(record, step)
        return step._replace(needs_terminal=answer.prompted)

    steps = parallel.in_turn(judge, steps)
    for step in steps:
        _warn_of_an_old_pushed_branch(ctx, record, step)
    return steps


def check_waiting(record: Record, steps: Sequence[Step]) -> None:
    """A library must not land while a member that waits for it may yet meet a conflict."""

    def check_one(step: Step) -> None:
        git = step.member.clone_git
        onto = refs.commit_of(git, step.target)
        if not onto or not commits.is_ancestor(git, onto, step.work.tip):
            raise _is_behind(record, step)

    parallel.in_turn(check_one, steps)


def _warn_of_an_old_pushed_branch(ctx: Context, record: Record, step: Step) -> None:
    """Whoever else has the branch can only tell that it has landed from what was pushed.

    We do not push it for them, as a squash may be meant to keep its commits private.
    """
    git, work = step.member.clone_git, step.work
    if not work.pushed_tip or work.pushed_tip == work.tip:
        return
    if step.action is LandingAction.FAST_FORWARD and merged.holds_all_of(
        git, work.pushed_tip, work.tip
    ):
        return
    ctx.warn_once(
        f"{step.name}: {refs.short(step.member.tracking_ref or '')} is older than what lands, so "
        "other clones may not see it as merged; to avoid that, run this before the merge: "
        f"{text.command('push', record.name)}"
    )


def _destination(step: Step) -> Destination | None:
    """None if the base is a branch of the clone itself."""
    name = step.member.remote
    if not name or not step.target.startswith(f"refs/remotes/{name}/"):
        return None
    return Destination(name, step.target_branch, is_url=False)


def _is_behind(record: Record, step: Step) -> RefusedError:
    message = f"{refs.short(step.target)} cannot be fast-forwarded to this branch"
    return RefusedError(message, f"sync first: {sync_command(record, step)}")


def _check_here(ctx: Context, record: Record, step: Step) -> Step:
    """Returns the step with the commit that the target moves from."""
    member, work = step.member, step.work
    git = member.clone_git
    if not _destination(step) and not step.target.startswith("refs/heads/"):
        hint = f"give it another base: {text.command('sync', record.name, '--onto', 'BASE')}"
        raise RefusedError(f"{refs.short(step.target)} is not a branch that can be moved", hint)

    onto = work.base if member.base == step.target else refs.commit_of(git, step.target)
    if not onto or not commits.is_ancestor(git, onto, work.tip):
        raise _is_behind(record, step)
    _refuse_to_bring_back(record, step, onto)
    publishing.check_commits(ctx, record, member, work)
    # Whatever lies between the target and our own commits would land along with them.
    if work.dropped or not commits.is_ancestor(git, work.start or work.base, onto):
        message = f"it builds on commits that {refs.short(step.target)} does not have"
        raise RefusedError(message, f"take them out first: {sync_command(record, step)}")
    if step.action is LandingAction.SQUASH and not trees.changes(git, onto, work.tip):
        remove = text.command("rm", record.name, "-r", member.name)
        hint = f"leave out --squash, or take the member out of the set: {remove}"
        raise RefusedError("together, its commits change nothing", hint)

    step = step._replace(onto=onto)
    if not _destination(step):
        in_clone.check(step)
    return step


def _refuse_to_bring_back(record: Record, step: Step, onto: str) -> None:
    """No review follows a direct merge, so here a warning would not do."""
    for ref, kept in coming_back.among_own(record, step.member, step.work).items():
        listed = commits.under_a_message(kept)
        drop = text.git_command(step.member.path, "rebase", "-i", onto[:12])
        redate = text.git_command(step.member.path, "rebase", "-r", "--ignore-date", onto[:12])
        raise RefusedError(
            f"someone took these off {refs.short(ref)}, and they would land:{listed}",
            f"drop them, in: {drop}\n"
            f"or, to land them on purpose, first give them a new date: {redate}",
        )


def land(ctx: Context, record: Record, step: Step) -> None:
    commit = _squashed(ctx, step) if step.action is LandingAction.SQUASH else step.work.tip
    destination = _destination(step)
    if not destination:
        in_clone.land(step, commit)
        return

    # The commit descends from the one in the lease, so this is a fast-forward. Without the
    # lease, it would also bring back commits that someone has just taken off the base.
    with sandbox_hooks.git_running_hooks(ctx, record, step.member) as git:
        call = push.send(step.name, git, commit, destination, replacing=step.onto)
        answer = remote.run_one(call, ctx.events, prompts=step.needs_terminal)
    if answer.result.code:
        if any("stale info" in update.summary for update in push.updates(answer)):
            raise _is_behind(record, step)
        said = push.failure_text(answer)
        raise PolyError(f"the push to {refs.short(step.target)} failed:{text.tail(said)}")
    try:
        proof.require_on_remote(ctx, record, step, commit)
    except PolyError as error:
        raise error.with_outcome("Git says that the push was taken.") from None


def _squashed(ctx: Context, step: Step) -> str:
    member, work = step.member, step.work
    own = [commit for commit in work.commits if not commit.is_merge] or work.commits
    first, *others = commits.messages(member.git, [commit.id for commit in own])
    paragraphs = [first, *(f"* {message}" for message in others)]

    me = git_commit.author_email(member.git).casefold()
    authors = [f"{c.author} <{c.author_email}>" for c in own if c.author_email.casefold() != me]
    if authors:
        paragraphs.append("\n".join(f"Co-authored-by: {name}" for name in dict.fromkeys(authors)))

    message = "\n\n".join(paragraphs) + "\n"
    sign = ctx.config_of(member).git_flag("commit.gpgsign")
    return fast_forward.squashed(
        member.git, tip=work.tip, onto=step.onto, message=message, sign=sign
    )
