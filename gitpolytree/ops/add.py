"""`git poly add`: add repos to a set, or make its references writable."""

from collections.abc import Sequence
from typing import NamedTuple

from gitpolytree import text
from gitpolytree.access.changing import changing
from gitpolytree.create import join, no_effect, stack
from gitpolytree.create.join import JoinOptions, JoinResult
from gitpolytree.create.request import RepoRequest, distinct, named, still_needed
from gitpolytree.errors import NotFoundError, RefusedError, UsageError, refuse_empty
from gitpolytree.launch import sandbox_choice
from gitpolytree.sets import lookup, member_state, running_agents
from gitpolytree.sets.context import Context
from gitpolytree.sets.model import Record
from gitpolytree.sets.stored import Json


class AddRequest(NamedTuple):
    repos: Sequence[str]  # each is REPO[:BASE]
    set: str | None = None
    reference: bool = False
    base: str | None = None
    existing: bool = False
    fetch: bool = True
    setup: bool = True
    trust: bool = False
    dry_run: bool = False
    may_upgrade: bool = True  # only the user may make a reference writable, and not an agent


def as_json(result: JoinResult) -> Json:
    return join.as_json(result)


def run(ctx: Context, request: AddRequest) -> JoinResult:
    """The result has a step only for the repos that were named or repaired."""
    _check_flags(request)
    found = lookup.find(ctx, request.set)
    if found.discovered:
        raise UsageError(
            f"'{found.name}' was not made by git poly, so it has no folder to add to",
            "add a worktree on its branch with `git worktree add`",
        )

    with changing(ctx, found.key, dry_run=request.dry_run):
        record = ctx.store.load(found.key)
        if not record:
            hint = f"make it again: {text.command('new', found.name)}"
            raise NotFoundError(f"'{found.name}' is gone", hint)
        result = _add(ctx, request, member_state.follow_renames(record))

    has_changed = not request.dry_run and any(step.commit for step in result.steps)
    if has_changed and running_agents.running(record):
        resume = text.command("link", record.name, "--resume")
        ctx.events.note(f"a running agent sees the change after: {resume}")
    return result


def _check_flags(request: AddRequest) -> None:
    if not request.repos:
        raise UsageError("no repo was named", "git poly add REPO...")
    refuse_empty("REPO", request.repos)
    refuse_empty("--base", request.base)
    refuse_empty("--set", request.set)
    if request.reference and request.existing:
        raise UsageError(
            "--existing has no effect with --ref, because a reference is on no branch",
            "leave out --existing; to read a certain branch: git poly add --ref REPO:BRANCH",
        )
    if request.trust and not request.setup:
        message = "--trust has no effect, because nothing is set up"
        raise UsageError(message, "leave it out, and give it to `git poly link` later")
    no_effect.check_base_is_used(request.base, request.repos)


def _add(ctx: Context, request: AddRequest, record: Record) -> JoinResult:
    requests = named(
        ctx,
        record,
        request.repos,
        request.base,
        reference=request.reference,
        existing=request.existing,
    )
    requests = distinct(requests)
    no_effect.check_stay_writable(ctx, record, requests)
    needed = still_needed(record, requests, upgrade=True)
    upgrades = [each for each in needed if each.is_upgrade]
    if upgrades and not request.may_upgrade:
        _refuse_upgrade(record, upgrades[0])

    words = ["add", request.base or "", *request.repos]
    if not no_effect.is_rerun(record, words):
        # A reference that becomes writable starts a branch, and so can take any base.
        upgraded = {each.repo.path for each in upgrades}
        others = [each for each in requests if each.repo.path not in upgraded]
        no_effect.check_bases(ctx, record, others)

    if parent := stack.recorded_parent(ctx, record):
        needed = stack.with_bases(ctx, parent, needed)

    options = JoinOptions(
        fetch=request.fetch, setup=request.setup, trust=request.trust, dry_run=request.dry_run
    )
    result = join.join(
        ctx,
        record,
        needed,
        options,
        lambda planned: sandbox_choice.after_joining(ctx, record, planned),
    )
    if not request.dry_run and any(each.base for each in requests):
        no_effect.remember_for_rerun(record, words)
    clones = {each.repo.path for each in (*requests, *needed)}
    for member in result.record.members:
        done = result.setup.done.get(member.name)
        if done and member.clone not in clones and not request.dry_run:
            ctx.events.note(f"{member.name}: {', '.join(done)}")
    return result._replace(steps=[step for step in result.steps if step.member.clone in clones])


def _refuse_upgrade(record: Record, request: RepoRequest) -> None:
    hint = f"ask the user to run: {text.command('add', request.name, '--set', record.name)}"
    raise RefusedError(f"{request.name} is a read-only reference", hint)
