"""Bringing repos into a set, for `new` and `add`: check all, fetch, then create."""

from collections.abc import Callable, Sequence
from contextlib import suppress
from typing import NamedTuple

from gitpolytree import parallel, text
from gitpolytree.errors import InterruptError, NotFoundError, PolyError, UsageError
from gitpolytree.model import Record
from gitpolytree.ops import plan, provisioning
from gitpolytree.ops.context import Context
from gitpolytree.ops.create import Creation
from gitpolytree.ops.plan import Step, Wanted
from gitpolytree.sets import ports
from gitpolytree.sets.bases import RepoView
from gitpolytree.sets.store import mark_used
from gitpolytree.sets.trash.put_back import require_free


class Terms(NamedTuple):
    fetch: bool = True
    setup: bool = True
    trust: bool = False
    dry_run: bool = False


class Joined(NamedTuple):
    record: Record
    steps: list[Step]  # one a member, in the set's order
    setup: provisioning.Outcome


class Joining:
    """The caller holds the set's lock, unless this is a dry run."""

    def __init__(
        self, ctx: Context, record: Record, wanted: Sequence[Wanted], terms: Terms, also: str = ""
    ) -> None:
        """`also` is an existing branch to take if no repo has the record's."""
        self.ctx = ctx
        self.before = record if record.members else None
        self.record = record
        self.terms = terms
        self._branches = [record.branch, *filter(None, [also])]
        looks = parallel.run_all(self._look, wanted, ctx.jobs)
        self.wanted = [each for each, _ in looks]
        self._views = {each.name: view for each, view in looks}
        self._unfetched = terms.fetch and any(view.remote for view in self._views.values())

    def _look(self, wanted: Wanted) -> tuple[Wanted, RepoView]:
        config = self.ctx.config_of(wanted.repo)
        if config.flag("readOnly") and not wanted.was:
            wanted = wanted._replace(reference=True)
        branches = () if wanted.reference else self._branches
        view = RepoView(wanted.repo, config, wanted.base, branches)
        if pull := wanted.pull:
            # As a pattern, because GitLab deletes the ref of a closed request after a while.
            view.extra_refspecs.append(f"+{pull.ref}*:{pull.tracking(view.remote)}*")
        return wanted, view

    def _fetch(self) -> None:
        if self._unfetched:
            RepoView.fetch([*self._views.values()], self.ctx.network_jobs, self.ctx.events)
            self._unfetched = False

    def _take_existing(self) -> None:
        """Settle which branch is meant, and which of the optional repos have it."""
        self._fetch()
        for branch in self._branches:
            writable = (each for each in self.wanted if not each.reference)
            having = [w for w in writable if w.pull or plan.has_branch(self._views[w.name], branch)]
            if having or self.before:
                self.record = self.record._replace(branch=branch)
                self.wanted = [each for each in self.wanted if each in having or not each.optional]
                return
        hint = "check its spelling, or leave out --existing to make it"
        raise NotFoundError(f"no repo has a branch named '{self._branches[-1]}'", hint)

    def _check(self, wanted: Wanted) -> None:
        if not wanted.was:
            require_free(f"{self.record.path}/{wanted.name}")
        if not (self.terms.dry_run and wanted.was):
            plan.check_local(wanted, self._views[wanted.name], self.record.branch)
        provisioning.check_settings(self.ctx.config_of(wanted.repo))

    def _decide(self, ours: bool = False) -> list[Step]:
        def decide(wanted: Wanted) -> Step:
            return plan.decide(self.record, wanted, self._views[wanted.name], ours)

        return parallel.run_all(decide, self.wanted, 1)

    def _decide_again(self) -> list[Step]:
        self._fetch()
        return self._decide(ours=True)

    def _plan(self) -> list[Step]:
        if any(each.existing for each in self.wanted):
            self._take_existing()
        parallel.run_all(self._check, self.wanted, 1)
        if not self.terms.dry_run and not any(each.was for each in self.wanted):
            with suppress(PolyError):  # what we know may be stale: judge after the fetch
                return self._decide()
        self._fetch()
        return self._decide()

    def run(self, finalise: Callable[[Record], Record] = lambda record: record) -> Joined:
        """`finalise` checks and completes the record once its members are known."""
        try:
            steps = self._plan()
        except PolyError as error:
            raise (
                error if isinstance(error, UsageError) else error.leaving("Nothing was created.")
            ) from None
        record = finalise(self.record.with_members(*(step.member for step in steps)))
        setup = provisioning.Outcome({}, None)
        if not self.terms.dry_run:
            record = ports.assign(self.ctx.store, record)
            creation = Creation(self.ctx, self.before, record, steps)
            record = creation.apply(self._decide_again if self._unfetched else None)
            steps = creation.steps
            mark_used(record)
            if self.terms.setup:
                try:
                    setup = provisioning.provision(self.ctx, record, self.terms.trust)
                except KeyboardInterrupt:
                    hint = f"finish it: {text.command('link', record.name)}"
                    raise InterruptError(
                        "interrupted; the set is made, but not set up", hint
                    ) from None
        made = {step.name: step for step in steps}
        kept = {
            m.name: Step(m, "retried" if m.name in setup.retried else "reused")
            for m in record.members
        }
        return Joined(record, list((kept | made).values()), setup)
