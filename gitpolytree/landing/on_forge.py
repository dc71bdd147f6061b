"""Landing by merging each member's pull request."""

import time
from collections.abc import Sequence

from gitpolytree import parallel, text
from gitpolytree.errors import PolyError, RefusedError, UsageError
from gitpolytree.forges import links, pull_requests, remotes
from gitpolytree.forges.base import Checks, Mergeability, Method, Pull, PullState, Readiness
from gitpolytree.git import commits, merging, refs
from gitpolytree.landing import proof
from gitpolytree.landing.steps import LandingAction, Step, sync_command
from gitpolytree.sets.context import Context
from gitpolytree.sets.model import Record

# A forge works out whether a pull request can be merged only once it is asked.
_PAUSES = (1, 2, 4)


def check(ctx: Context, record: Record, steps: Sequence[Step], method: Method | None) -> list[Step]:
    """The steps with their pull requests. With no `method`, each gets its repo's usual one."""

    def check_one(step: Step) -> Step:
        pull = _find_pull(ctx, record, step)
        if _has_landed(step, pull):
            return step._replace(action=LandingAction.MERGED, pull=pull)
        _require_open(record, step, pull)
        readiness = _settled_readiness(ctx, step, pull)
        _require_ready(record, step, readiness)
        return step._replace(action=LandingAction(_choose(readiness, method)), pull=readiness.pull)

    return parallel.run_all(check_one, steps, pull_requests.FORGE_JOBS)


def _push_command(record: Record) -> str:
    return text.command("push", record.name, "--pr")


def _find_pull(ctx: Context, record: Record, step: Step) -> Pull:
    member = step.member
    if not remotes.has_forge(ctx.config_of(member), member.remote):
        hint = f"land without pull requests: {text.command('merge', record.name, '--direct')}"
        raise UsageError("it has no remote on a forge", hint)
    pull = pull_requests.find(ctx, member, member.push_branch or member.branch or "")
    if not pull:
        raise RefusedError("it has no pull request", f"open one: {_push_command(record)}")
    return pull


def _has_landed(step: Step, pull: Pull) -> bool:
    """For a merge that comparing files one by one cannot see, as after a rename in the base."""
    if pull.state is not PullState.MERGED or pull.head != step.work.tip:
        return False
    git, work = step.member.clone_git, step.work
    landed = refs.commit_of(git, pull.merge_commit) if pull.merge_commit else None
    if not landed or not work.start or not commits.is_ancestor(git, landed, work.base):
        return False
    # If the change would apply once more, it has been reverted.
    again = merging.trial(git, start=work.start, tip=work.tip, onto=work.base, expected=work.base)
    return not again.differences


def _require_open(record: Record, step: Step, pull: Pull) -> None:
    if pull.state is PullState.DRAFT:
        raise RefusedError(f"#{pull.number} is a draft", f"mark it as ready: {pull.url}")
    if pull.state is PullState.CLOSED:
        raise RefusedError(f"#{pull.number} is closed", f"open a new one: {_push_command(record)}")
    if pull.state is PullState.MERGED:
        raise RefusedError(
            f"#{pull.number} is merged, but {refs.short(step.target)} lacks some of this branch",
            f"see what is left: {sync_command(record, step)}\n"
            f"and open a new one: {_push_command(record)}",
        )


def _settled_readiness(ctx: Context, step: Step, pull: Pull) -> Readiness:
    forge = pull_requests.forge_for(ctx, step.member)
    with ctx.events.step(step.name, "checking its pull request"):
        readiness = forge.readiness(pull.number)
        for seconds in _PAUSES:
            if readiness.mergeability is not Mergeability.UNKNOWN:
                break
            time.sleep(seconds)
            readiness = forge.readiness(pull.number)
    return readiness


def _require_ready(record: Record, step: Step, readiness: Readiness) -> None:
    pull = readiness.pull
    _require_unchanged(record, step, pull)

    number, target = f"#{pull.number}", refs.short(step.target)
    catch_up = f"sync first: {sync_command(record, step)}\nthen: {_push_command(record)}"
    if readiness.mergeability is Mergeability.CONFLICTS:
        raise RefusedError(f"{number} conflicts with {target}", catch_up)
    if readiness.mergeability is Mergeability.BEHIND:
        raise RefusedError(f"{number} has to be up to date with {target}", catch_up)
    if pull.checks is Checks.FAILING:
        raise RefusedError(f"the checks of {number} are failing", f"see them: {pull.url}")
    if pull.checks is Checks.PENDING:
        raise RefusedError(f"the checks of {number} have not finished", f"wait for {pull.url}")
    if readiness.mergeability is Mergeability.BLOCKED:
        raise RefusedError(f"{number} is blocked: {readiness.reason}", f"see {pull.url}")
    if readiness.mergeability is Mergeability.UNKNOWN:
        message = f"the forge does not know yet whether {number} can be merged"
        raise RefusedError(message, "try again in a moment")


def _require_unchanged(record: Record, step: Step, pull: Pull) -> None:
    """It has to be open, at our commit, and aimed at our target."""
    _require_open(record, step, pull)
    if pull.head != step.work.tip:
        raise RefusedError(
            f"#{pull.number} is at {pull.head[:7]}, but the branch here is at {step.work.tip[:7]}",
            f"bring the two together: {_push_command(record)}",
        )
    if pull.base != step.target_branch:
        hint = f"retarget it: {_push_command(record)}"
        if links.noted_base(pull.body) == step.target_branch:
            onto = f"{step.member.remote}/{pull.base}"
            follow = text.command("sync", record.name, "-r", step.name, "--onto", onto)
            hint = f"it was retargeted on the forge; to follow that: {follow}"
        raise RefusedError(f"#{pull.number} targets {pull.base}, not {step.target_branch}", hint)


def _choose(readiness: Readiness, wanted: Method | None) -> Method:
    pull, allowed = readiness.pull, readiness.methods
    if not allowed:
        message = f"you are not allowed to merge #{pull.number}"
        raise RefusedError(message, f"ask a maintainer to merge {pull.url}")
    if wanted and wanted not in allowed:
        message = f"#{pull.number} cannot land by {wanted}, only by {' or '.join(allowed)}"
        raise RefusedError(message, f"leave out --{wanted}, and each repo's usual way is used")
    return wanted or allowed[0]


def land(ctx: Context, record: Record, step: Step) -> None:
    assert step.pull, "the step has not been checked"
    forge = pull_requests.forge_for(ctx, step.member)
    with ctx.events.step(step.name, f"merging #{step.pull.number}"):
        # The forge only guards the commit, and the question may have waited for a long time.
        _require_unchanged(record, step, forge.view(step.pull.number))
        forge.merge(step.pull, Method(step.action))
        pull = forge.view(step.pull.number)

    if pull.state is not PullState.MERGED:
        raise PolyError(
            f"the forge has accepted #{pull.number} but not merged it yet, as with a merge queue",
            f"wait for {pull.url}",
        )
    if pull_requests.is_elsewhere(ctx, step.member):
        return  # no remote here has the project that it was merged in
    try:
        proof.require_on_remote(ctx, record, step, pull.merge_commit or pull.head)
    except PolyError as error:
        raise error.with_outcome(f"The forge says that #{pull.number} is merged.") from None
