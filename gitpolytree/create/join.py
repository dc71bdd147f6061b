"""Bringing repos into a set, for `new` and `add`: check all of them, create, and set up."""

from collections.abc import Callable, Sequence
from typing import NamedTuple

from gitpolytree import parallel, process, text
from gitpolytree.create import head_start
from gitpolytree.create.apply import Creation
from gitpolytree.create.head_start import HeadStart
from gitpolytree.create.plan import JoinAction, MemberStep
from gitpolytree.create.planner import Planner
from gitpolytree.create.request import RepoRequest
from gitpolytree.errors import (
    EXPECTED,
    InterruptError,
    PolyError,
    UsageError,
    explain,
)
from gitpolytree.launch import preparing
from gitpolytree.launch.installing import Installs
from gitpolytree.launch.preparing import SetupOutcome
from gitpolytree.removal import apply as removing
from gitpolytree.sets import describe, journal, ports
from gitpolytree.sets.checkpoints import remaking, saving
from gitpolytree.sets.context import Context
from gitpolytree.sets.model import Record
from gitpolytree.sets.store import mark_used
from gitpolytree.sets.stored import Json
from gitpolytree.sets.taking import cleaning, copying


class JoinOptions(NamedTuple):
    fetch: bool
    setup: bool
    trust: bool
    dry_run: bool


class JoinResult(NamedTuple):
    record: Record
    steps: list[MemberStep]  # in the set's order
    setup: SetupOutcome
    dry_run: bool

    @property
    def failure(self) -> PolyError | None:
        """A failed setup. The members are made all the same."""
        return self.setup.failure

    def as_retry_of(self, unfinished: Record) -> "JoinResult":
        """The same, with the members that an interrupted creation had begun shown as retried."""
        steps = []
        for step in self.steps:
            was_begun = step.commit and unfinished.member(step.name)
            steps.append(step._replace(action=JoinAction.RETRIED) if was_begun else step)
        return self._replace(steps=steps)


def as_json(result: JoinResult) -> Json:
    repos = {}
    for step in result.steps:
        repos[step.name] = {
            "action": step.action,
            "commit": step.commit or None,
            "setup": result.setup.done.get(step.name, []),
            "taken": step.taken is not None,
        }
    return describe.one_set(result.record, repos)


def join(
    ctx: Context,
    record: Record,
    requests: Sequence[RepoRequest],
    options: JoinOptions,
    complete_record: Callable[[Record], Record],
    other_branch: str | None = None,
) -> JoinResult:
    """The caller holds the set's lock, unless this is a dry run.

    `complete_record` is called once the members are known, and may refuse before any is made.
    `other_branch` is an existing branch to take if no repo has the record's.
    """
    gone = [request.replaces for request in requests if request.replaces and request.is_repair]
    if gone and not options.dry_run:
        # A deleted worktree's index and detached commits go to the trash before it is made again.
        remaking.set_aside(record, gone)
        removing.clear_registrations(ctx, record, gone)

    planner = Planner(
        ctx, record, requests, other_branch, fetch=options.fetch, dry_run=options.dry_run
    )
    try:
        steps = planner.first_plan()
    except UsageError:
        raise
    except PolyError as error:
        raise error.with_outcome("Nothing was created.") from None
    planned = complete_record(planner.record.with_members(*(step.member for step in steps)))
    if options.dry_run:
        return _result(planned, steps, _preview(ctx, planned, steps, options), options)

    before = record if record.members else None
    takes_work = any(step.taken for step in steps)
    installs = Installs(ctx)
    early = None
    if options.setup and head_start.is_possible(ctx, planned, steps):
        early = HeadStart(ctx, installs, trust=options.trust)

    creation = Creation(ctx, before, ports.assign(ctx.store, planned), steps, early)
    try:
        if takes_work:
            _create_with_work(ctx, creation, planner)
        else:
            creation.apply(planner)
        remaking.bring_back(record, gone)
        mark_used(creation.record)
        setup = _set_up(ctx, creation.record, options, installs)
    finally:
        installs.stop()
    if takes_work:
        saving.take(ctx, creation.record, "any change to the taken work")
    # During the setup, the user may have vouched for a fork or a sandbox may have run.
    return _result(ctx.store.with_trust(creation.record), creation.steps, setup, options)


def _create_with_work(ctx: Context, creation: Creation, planner: Planner) -> None:
    """No clone is touched until every member is proved to hold its work. After that, we go on."""

    def copy_work(record: Record) -> None:
        def copy_into(step: MemberStep) -> None:
            if step.taken:
                with ctx.events.step(step.name, "taking the clone's work"):
                    copying.copy(record, step.member, step.taken.source)

        parallel.run_all(copy_into, creation.steps, ctx.jobs)
        journal.begin(ctx.store, journal.Taking(record))

    creation.make(planner, copy_work)
    try:
        with process.uninterrupted():
            cleaning.finish(ctx, creation.record)
            journal.end(ctx.store, creation.record)
    except EXPECTED as failure:
        error = explain(failure).with_outcome("The set has the work, but a clone is not clean yet.")
        error.hint = "fix that, then finish: git poly doctor --fix"
        raise error from None


def _preview(
    ctx: Context, record: Record, steps: Sequence[MemberStep], options: JoinOptions
) -> SetupOutcome:
    if not options.setup:
        return SetupOutcome({})
    commits = {step.name: step.commit for step in steps if step.commit and step.member.branch}
    return SetupOutcome(preparing.preview(ctx, record, commits))


def _set_up(ctx: Context, record: Record, options: JoinOptions, installs: Installs) -> SetupOutcome:
    if not options.setup:
        return SetupOutcome({})
    try:
        return preparing.provision(ctx, record, trust=options.trust, installs=installs)
    except KeyboardInterrupt:
        hint = f"finish it: {text.command('link', record.name)}"
        raise InterruptError("interrupted; the set is made, but not set up", hint) from None


def _result(
    record: Record, steps: Sequence[MemberStep], setup: SetupOutcome, options: JoinOptions
) -> JoinResult:
    """It has a step for every member, also for those that were there already."""
    by_name = {}
    for member in record.members:
        action = JoinAction.RETRIED if member.name in setup.retried else JoinAction.REUSED
        by_name[member.name] = MemberStep(member, action)
    for step in steps:
        by_name[step.name] = step
    return JoinResult(record, list(by_name.values()), setup, dry_run=options.dry_run)
