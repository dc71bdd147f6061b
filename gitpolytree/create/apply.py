"""Making the planned worktrees: all of them, or none."""

from collections.abc import Callable
from contextlib import suppress

from gitpolytree import parallel, process
from gitpolytree.config.keys import Sandbox
from gitpolytree.create.plan import FORK_KEY, MemberStep
from gitpolytree.errors import InterruptError, PolyError, RefusedError, explain
from gitpolytree.git import branches, checkout, layout, push_guard, refs, worktrees
from gitpolytree.git.handle import GitError
from gitpolytree.provision import install, installers, post_checkout
from gitpolytree.sets import generated, journal, readonly, undo_creation
from gitpolytree.sets.context import Context
from gitpolytree.sets.journal import Creating, PlannedMember
from gitpolytree.sets.model import Origin, Record

Replan = Callable[[], list[MemberStep]]


class Creation:
    """One attempt to carry out the steps. The caller holds the set's lock.

    Afterwards, `record` and `steps` say what was made, which a fetch may have changed.
    """

    def __init__(
        self, ctx: Context, before: Record | None, record: Record, steps: list[MemberStep]
    ) -> None:
        self.record = record
        self.steps = steps
        self._ctx = ctx
        self._before = before
        self._first_commits = {step.name: step.commit for step in steps}
        self._workers = min(parallel.cores(), ctx.jobs) // max(len(steps), 1)
        # How far each member has got, by name.
        self._begun: set[str] = set()
        self._branch_made: set[str] = set()
        self._filled: set[str] = set()
        self._owed_hook: set[str] = set()

    def apply(self, fetch_and_replan: Replan | None) -> None:
        """While `fetch_and_replan` waits for the remotes, the last known bases are checked out."""
        self.make(fetch_and_replan)
        with process.uninterrupted():
            self._ctx.store.save(self.record)
            journal.end(self._ctx.store, self.record)
        generated.write_workspace(self.record)

    def make(
        self, fetch_and_replan: Replan | None, last_step: Callable[[Record], None] | None = None
    ) -> None:
        """As `apply`, but the caller saves the record and ends the journal.

        If `last_step` fails, all is undone.
        """
        store = self._ctx.store
        try:
            self._adopt(self.steps)
            generated.hide_from_enclosing_repo(store, self.record)
            self._for_each_step(self._register)
            if fetch_and_replan:
                self._fill_during(fetch_and_replan)
            self._for_each_step(self._complete)
            if last_step:
                last_step(self.record)
            for step in self.steps:
                if step.name in self._owed_hook:
                    post_checkout.owe(self.record, step.member, step.commit)
        except BaseException as error:
            with process.uninterrupted():
                outcome = self._undo()
            raise explain(error).with_outcome(outcome) from None

    def _for_each_step(self, work: Callable[[MemberStep], object]) -> None:
        parallel.run_all(work, self.steps, self._ctx.jobs)

    def _adopt(self, steps: list[MemberStep]) -> None:
        """Make these steps the plan, and write them to the journal."""
        ports = {member.name: member.port for member in self.record.members}
        planned_members = [step.member._replace(port=ports[step.name]) for step in steps]
        # This marks a fork's worktree, so that git runs none of its files as a hook.
        self.record = self._ctx.store.with_trust(self.record.with_members(*planned_members))
        members = {member.name: member for member in self.record.members}
        self.steps = [step._replace(member=members[step.name]) for step in steps]

        planned = [self._planned(step) for step in self.steps]
        journal.begin(self._ctx.store, Creating(self.record, self._before, planned))

    def _planned(self, step: MemberStep) -> PlannedMember:
        return PlannedMember(
            name=step.name,
            commits=[self._first_commits[step.name], step.commit],
            new_branch=step.new_branch,
            reference_commit=step.upgrade_from.first_commit if step.upgrade_from else None,
        )

    def _register(self, step: MemberStep) -> None:
        """Make the branch, and a worktree that has no files yet."""
        member = step.member
        self._begun.add(step.name)
        with layout.repo_lock(member.clone):
            if step.new_branch:
                self._make_branch(step)
            if not step.upgrade_from:
                worktrees.register(
                    member.clone_git,
                    member.path,
                    member.branch,
                    step.commit,
                    shared=step.shares_branch,
                )

    def _make_branch(self, step: MemberStep) -> None:
        ref, why = f"refs/heads/{step.member.branch}", f"branch: Created from {step.source}"
        # It is noted first, because Ctrl-C may come just after git has made it.
        self._branch_made.add(step.name)
        try:
            refs.move(step.member.clone_git, ref, step.commit, old=None, why=why)
        except GitError:
            self._branch_made.discard(step.name)
            raise

    def _fill_during(self, fetch_and_replan: Replan) -> None:
        final: list[MemberStep] = []

        def try_to_fill(step: MemberStep) -> None:
            with suppress(GitError):  # the fetched commit may not have the fault
                self._fill(step)

        parallel.together(
            lambda: final.extend(fetch_and_replan()),
            lambda: self._for_each_step(try_to_fill),
        )
        if [_comparable(step) for step in final] != [_comparable(step) for step in self.steps]:
            self._adopt(final)

    def _fill(self, step: MemberStep) -> None:
        with self._ctx.events.step(step.name, "checking out"):
            checkout.fill(step.member.git, step.commit, self._workers)
        self._filled.add(step.name)

    def _complete(self, step: MemberStep) -> None:
        member = step.member
        if step.upgrade_from and member.branch:
            readonly.unprotect(member.path)
            checkout.switch(member.git, member.branch)
        else:
            self._check_out(step)
        if member.branch:
            self._configure_branch(step, member.branch)
        self._run_post_checkout(step)
        if member.reference:
            readonly.protect(member.path)

    def _check_out(self, step: MemberStep) -> None:
        """Go from whatever was checked out during the fetch to the final commit."""
        git, first = step.member.git, self._first_commits[step.name]
        if step.name not in self._filled or not checkout.same_attributes(git, first, step.commit):
            checkout.empty(step.member.path)
            self._fill(step)
        elif first != step.commit:
            self._fill(step)
        # HEAD moves last. After a crash, that is how a finished checkout is known.
        if first != step.commit:
            refs.move(git, "HEAD", step.commit, old=first, why=f"reset: moving to {step.source}")

    def _configure_branch(self, step: MemberStep, branch: str) -> None:
        member = step.member
        if push_guard.is_placeholder(branch):
            push_guard.update(member.clone_git, branch)
        if member.origin is Origin.FORK:
            branches.set_config(member.clone_git, branch, FORK_KEY, member.push_remote or "")
        elif member.origin is Origin.BRANCH:
            for remote in self._ctx.config_of(member).remotes:
                if step.source == f"refs/remotes/{remote}/{branch}":
                    branches.set_upstream(member.clone_git, branch, remote)

    def _run_post_checkout(self, step: MemberStep) -> None:
        member = step.member
        # Such hooks often install, which would run someone else's code outside the sandbox.
        wants_sandbox = self.record.sandbox not in (None, Sandbox.NONE)
        if member.origin is Origin.FORK or (member.origin is Origin.BRANCH and wants_sandbox):
            return
        # Any other base may hold what a sandbox wrote, as that of a stacked set does.
        if wants_sandbox and member.base != member.default_branch:
            self._ctx.events.note(
                f"{step.name}: no post-checkout hook is run, because it would run "
                f"{refs.short(member.base)}'s code outside the sandbox"
            )
            return

        config, events = self._ctx.config_of(member), self._ctx.events
        try:
            post_checkout.run(self.record, member, config, events, step.commit)
        except InterruptError:
            raise
        except PolyError:
            if member.reference or not install.planned(config, installers.projects(member.path)):
                raise
            events.note(
                f"{step.name}: the post-checkout hook failed; it runs again after the install"
            )
            self._owed_hook.add(step.name)

    def _undo(self) -> str:
        """Returns the outcome, in a sentence."""

        def undo(step: MemberStep) -> None:
            planned = self._planned(step)._replace(new_branch=step.name in self._branch_made)
            undo_creation.undo_member(self.record, step.member, planned)

        begun = [step for step in self.steps if step.name in self._begun]
        problems = list(parallel.for_each(undo, begun, 1).failed.values())
        # What was refused is final. What merely failed stays in the journal, for a later try.
        if all(isinstance(problem, RefusedError) for problem in problems):
            if not self._before:
                undo_creation.forget_set(self._ctx.store, self.record)
            journal.end(self._ctx.store, self.record)
        if not problems:
            return "Nothing was created."
        return "\n".join(["All was undone, except:", *(problem.message for problem in problems)])


def _comparable(step: MemberStep) -> MemberStep:
    """The step without what `_adopt` adds to it."""
    return step._replace(member=step.member._replace(port=None, untrusted=False))
