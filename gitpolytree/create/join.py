"""Bringing repos into a set, for `new` and `add`: check all of them, create, and set up."""

from collections.abc import Callable, Sequence
from contextlib import suppress
from typing import NamedTuple

from gitpolytree import parallel, process, text
from gitpolytree.create import plan
from gitpolytree.create.apply import Creation
from gitpolytree.create.plan import JoinAction, MemberStep
from gitpolytree.create.request import RepoRequest
from gitpolytree.errors import (
    EXPECTED,
    InterruptError,
    NotFoundError,
    PolyError,
    RefusedError,
    UsageError,
    explain,
)
from gitpolytree.git import head
from gitpolytree.launch import preparing
from gitpolytree.launch.preparing import SetupOutcome
from gitpolytree.provision.checks import check_settings
from gitpolytree.removal import apply as removing
from gitpolytree.sets import describe, journal, names, ports
from gitpolytree.sets.checkpoints import remaking, saving
from gitpolytree.sets.context import Context
from gitpolytree.sets.model import Record
from gitpolytree.sets.repo_view import RepoView, fetch_all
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

    planner = _Planner(ctx, record, requests, options, other_branch)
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
    creation = Creation(ctx, before, ports.assign(ctx.store, planned), steps)
    takes_work = any(step.taken for step in steps)
    if takes_work:
        _create_with_work(ctx, creation)
    else:
        creation.apply(planner.fetch_and_replan if planner.fetch_is_due else None)
    remaking.bring_back(record, gone)
    mark_used(creation.record)
    setup = _set_up(ctx, creation.record, options)
    if takes_work:
        saving.take(ctx, creation.record, "any change to the taken work")
    # During the setup, the user may have vouched for a fork or a sandbox may have run.
    return _result(ctx.store.with_trust(creation.record), creation.steps, setup, options)


def _create_with_work(ctx: Context, creation: Creation) -> None:
    """No clone is touched until every member is proved to hold its work. After that, we go on."""

    def copy_work(record: Record) -> None:
        def copy_into(step: MemberStep) -> None:
            if step.taken:
                with ctx.events.step(step.name, "taking the clone's work"):
                    copying.copy(record, step.member, step.taken.source)

        parallel.run_all(copy_into, creation.steps, ctx.jobs)
        journal.begin(ctx.store, journal.Taking(record))

    creation.make(None, copy_work)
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


def _set_up(ctx: Context, record: Record, options: JoinOptions) -> SetupOutcome:
    if not options.setup:
        return SetupOutcome({})
    try:
        return preparing.provision(ctx, record, trust=options.trust)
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


class _Planner:
    """Plans from what is known without a fetch where it can, so that the checkout need not wait."""

    def __init__(
        self,
        ctx: Context,
        record: Record,
        requests: Sequence[RepoRequest],
        options: JoinOptions,
        other_branch: str | None,
    ) -> None:
        self.record = record
        self._ctx = ctx
        self._dry_run = options.dry_run
        self._branches = [record.branch, other_branch] if other_branch else [record.branch]
        self._requests = parallel.run_all(self._with_config, requests, ctx.jobs)
        views = parallel.run_all(self._look_at, self._requests, ctx.jobs)
        self._views = {view.name: view for view in views}
        self.fetch_is_due = options.fetch and any(view.remote for view in views)

    def _with_config(self, request: RepoRequest) -> RepoRequest:
        if self._ctx.config_of(request.repo).flag("readOnly") and not request.replaces:
            return request._replace(reference=True, take=False)
        if request.take and head.current_branch(request.repo.path) == self.record.branch:
            return request._replace(existing=True)
        return request

    def _look_at(self, request: RepoRequest) -> RepoView:
        branches = [] if request.reference else self._branches
        view = RepoView(self._ctx, request.repo, request.base, branches)
        if pull := request.pull:
            # It is fetched as a pattern, because GitLab deletes the ref of a closed request.
            view.extra_refspecs.append(f"+{pull.ref}*:{pull.tracking_ref(view.remote)}*")
        return view

    def first_plan(self) -> list[MemberStep]:
        if any(request.existing for request in self._requests):
            self._fetch()
            self._choose_existing_branch()
        parallel.in_turn(self._check, self._requests)

        only_new_members = not any(request.replaces for request in self._requests)
        # What counts as unpushed depends on the fetch, so a take waits for it.
        takes = any(request.take for request in self._requests)
        if only_new_members and not self._dry_run and not takes:
            with suppress(PolyError):  # what we know may be stale, so a refusal waits for the fetch
                return self._decide(branch_is_ours=False)
        self._fetch()
        steps = self._decide(branch_is_ours=False)
        if takes and not self.record.members and not any(step.taken for step in steps):
            clones = text.listing(request.name for request in self._requests if request.take)
            message = f"{clones}: there is no uncommitted work or unpushed commit to take"
            raise RefusedError(message, "leave out --take, or name the clones with -r")
        return steps

    def fetch_and_replan(self) -> list[MemberStep]:
        """For when the first plan's branches have been made."""
        self._fetch()
        return self._decide(branch_is_ours=True)

    def _fetch(self) -> None:
        if self.fetch_is_due:
            fetch_all(self._ctx, list(self._views.values()))
            self.fetch_is_due = False

    def _choose_existing_branch(self) -> None:
        """Settle which branch is meant, and drop the optional repos that lack it."""
        for branch in self._branches:
            having = [request for request in self._requests if self._has_branch(request, branch)]
            if having or self.record.members:
                self.record = self.record._replace(branch=branch)
                self._requests = [
                    request
                    for request in self._requests
                    if request in having or not request.optional
                ]
                return
        hint = "check its spelling, or leave out --existing to make it"
        raise NotFoundError(f"no repo has a branch named '{self._branches[-1]}'", hint)

    def _has_branch(self, request: RepoRequest, branch: str) -> bool:
        if request.reference:
            return False
        return request.pull is not None or self._views[request.name].has_branch(branch)

    def _check(self, request: RepoRequest) -> None:
        if not request.replaces:
            names.check_path_is_free(self.record.paths.worktree(request.name))
        # A dry run has not cleared a deleted worktree's registration, which still has the branch.
        if not (self._dry_run and request.is_repair):
            plan.check_local(self.record, request, self._views[request.name])
        check_settings(self._ctx.config_of(request.repo))

    def _decide(self, *, branch_is_ours: bool) -> list[MemberStep]:
        def decide(request: RepoRequest) -> MemberStep:
            view = self._views[request.name]
            return plan.decide(self.record, request, view, branch_is_ours=branch_is_ours)

        return parallel.in_turn(decide, self._requests)
