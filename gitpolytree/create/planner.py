"""Planning every member of a creation, before and after the fetch."""

from collections.abc import Callable, Sequence
from contextlib import suppress

from gitpolytree import parallel, text
from gitpolytree.create import plan
from gitpolytree.create.plan import MemberStep
from gitpolytree.create.request import RepoRequest
from gitpolytree.errors import NotFoundError, PolyError, RefusedError
from gitpolytree.git import head
from gitpolytree.provision.checks import check_settings
from gitpolytree.sets import names
from gitpolytree.sets.context import Context
from gitpolytree.sets.model import Record
from gitpolytree.sets.repo_view import RepoView, fetch_all


class Planner:
    """Plans from what is known without a fetch where it can, so that the checkout need not wait."""

    def __init__(
        self,
        ctx: Context,
        record: Record,
        requests: Sequence[RepoRequest],
        other_branch: str | None,
        *,
        fetch: bool,
        dry_run: bool,
    ) -> None:
        self.record = record
        self._ctx = ctx
        self._dry_run = dry_run
        self._branches = [record.branch, other_branch] if other_branch else [record.branch]
        self._requests = parallel.run_all(self._with_config, requests, ctx.jobs)
        views = parallel.run_all(self._look_at, self._requests, ctx.jobs)
        self._views = {view.name: view for view in views}
        self.fetch_is_due = fetch and any(view.remote for view in views)
        self._up_to_date: set[str] = set()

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
            self.fetch()
            self._choose_existing_branch()
        parallel.in_turn(self._check, self._requests)

        only_new_members = not any(request.replaces for request in self._requests)
        # What counts as unpushed depends on the fetch, so a take waits for it.
        takes = any(request.take for request in self._requests)
        if only_new_members and not self._dry_run and not takes:
            with suppress(PolyError):  # what we know may be stale, so a refusal waits for the fetch
                return self._decide()
        self.fetch()
        steps = self._decide()
        if takes and not self.record.members and not any(step.taken for step in steps):
            clones = text.listing(request.name for request in self._requests if request.take)
            message = f"{clones}: there is no uncommitted work or unpushed commit to take"
            raise RefusedError(message, "leave out --take, or name the clones with -r")
        return steps

    def fetch(self, on_fetched: Callable[[str], object] = lambda name: None) -> None:
        """`on_fetched` is given each repo's name as soon as that repo is up to date."""

        def note(name: str) -> None:
            self._up_to_date.add(name)
            on_fetched(name)

        if self.fetch_is_due:
            fetch_all(self._ctx, list(self._views.values()), note)
            self.fetch_is_due = False

    def is_up_to_date(self, name: str) -> bool:
        return name in self._up_to_date

    def replan(self, name: str) -> MemberStep:
        """For when the repo has been fetched, and the first plan's branch has been made."""
        request = next(each for each in self._requests if each.name == name)
        return plan.decide(self.record, request, self._views[name], branch_is_ours=True)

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

    def _decide(self) -> list[MemberStep]:
        def decide(request: RepoRequest) -> MemberStep:
            return plan.decide(self.record, request, self._views[request.name])

        return parallel.in_turn(decide, self._requests)
