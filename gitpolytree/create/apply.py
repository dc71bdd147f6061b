"""Making the planned worktrees: all of them, or none."""

import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager

from gitpolytree import files, parallel, process
from gitpolytree.create import after_checkout
from gitpolytree.create.filling import Filler
from gitpolytree.create.head_start import HeadStart
from gitpolytree.create.plan import MemberStep
from gitpolytree.create.planner import Planner
from gitpolytree.errors import EXPECTED, RefusedError, explain
from gitpolytree.git import checkout, layout, refs, worktrees
from gitpolytree.git.handle import GitError
from gitpolytree.provision import post_checkout
from gitpolytree.sets import generated, journal, marked_processes, readonly, undo_creation
from gitpolytree.sets.context import Context
from gitpolytree.sets.journal import Creating, PlannedMember
from gitpolytree.sets.model import Record
from gitpolytree.sets.trash import recovery


class Creation:
    """One attempt to carry out the steps. The caller holds the set's lock.

    Afterwards, `record` and `steps` say what was made, which a fetch may have changed.
    """

    def __init__(
        self,
        ctx: Context,
        before: Record | None,
        record: Record,
        steps: list[MemberStep],
        head_start: HeadStart | None,
    ) -> None:
        self.record = record
        self.steps = steps
        self._ctx = ctx
        self._before = before
        self._head_start = head_start
        self._mark = marked_processes.new_mark()
        self._filler = Filler(ctx, steps, self._mark)
        self._replanning = threading.Lock()
        self._has_failed = False  # from then on, no more of the user's commands are started
        self._waiting_for_siblings: list[MemberStep] = []  # their hook may use another member
        # How far each member has got, by name.
        self._begun: set[str] = set()
        self._branch_made: set[str] = set()

    def apply(self, planner: Planner) -> None:
        self.make(planner)
        with process.uninterrupted():
            self._ctx.store.save(self.record)
            journal.end(self._ctx.store, self.record)
        generated.write_workspace(self.record)

    def make(self, planner: Planner, last_step: Callable[[Record], None] | None = None) -> None:
        """As `apply`, but the caller saves the record and ends the journal.

        If `last_step` fails, all is undone.
        """
        try:
            self._adopt(self.steps)
            generated.hide_from_enclosing_repo(self._ctx.store, self.record)
            self._for_each_step(self._register)
            if planner.fetch_is_due:
                self._complete_while_fetching(planner)
            else:
                self._for_each_step(self._complete)
            parallel.run_all(
                self._run_hook_and_begin_setup, self._waiting_for_siblings, self._ctx.jobs
            )
            if last_step:
                last_step(self.record)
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
        journal.begin(self._ctx.store, Creating(self.record, self._before, planned, self._mark))

    def _planned(self, step: MemberStep) -> PlannedMember:
        return PlannedMember(
            name=step.name,
            commits=[self._filler.first_commits[step.name], step.commit],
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

    def _complete_while_fetching(self, planner: Planner) -> None:
        """Each member checks out its last known base, and then waits for its own fetch alone."""
        fetched = {step.name: threading.Event() for step in self.steps}
        # A member that is nearly done must not queue behind those that have hardly begun.
        first_slots, last_slots = (threading.Semaphore(self._ctx.jobs) for _ in range(2))

        def fetch() -> None:
            try:
                with self._noting_failure():
                    planner.fetch(lambda name: fetched[name].set())
            finally:
                for event in fetched.values():
                    event.set()

        def complete(step: MemberStep) -> None:
            with first_slots:
                self._filler.try_to_fill(step)
            fetched[step.name].wait()
            if planner.is_up_to_date(step.name):
                with last_slots:
                    with self._noting_failure():
                        step = self._replanned(step, planner)
                    self._complete(step)

        threads = 1 if self._ctx.asked_jobs == 1 else len(self.steps)
        parallel.together(fetch, lambda: parallel.run_all(complete, self.steps, threads))

    def _replanned(self, step: MemberStep, planner: Planner) -> MemberStep:
        final = planner.replan(step.name)
        if _comparable(final) == _comparable(step):
            return step
        with self._replanning:
            self._adopt([final if each.name == step.name else each for each in self.steps])
            return next(each for each in self.steps if each.name == step.name)

    @contextmanager
    def _noting_failure(self) -> Iterator[None]:
        try:
            yield
        except BaseException:
            self._has_failed = True
            raise

    def _complete(self, step: MemberStep) -> None:
        member = step.member
        if self._has_failed:
            return
        with self._noting_failure():
            if step.upgrade_from and member.branch:
                readonly.unprotect(member.path)
                checkout.switch(member.git, member.branch)
            else:
                self._filler.make_final(step)
            if member.branch:
                after_checkout.configure_branch(self._ctx, step, member.branch)
            if post_checkout.stays_in_its_member(self.record, member, self._ctx.config_of(member)):
                self._run_hook_and_begin_setup(step)
            else:
                self._waiting_for_siblings.append(step)

    def _run_hook_and_begin_setup(self, step: MemberStep) -> None:
        after_checkout.run_post_checkout(self._ctx, self.record, step, self._mark)
        if step.member.reference:
            readonly.protect(step.member.path)
        # A reference that becomes writable is not deleted by an undo, so it must not be set up yet.
        elif self._head_start and not step.upgrade_from and not self._has_failed:
            self._head_start.begin(self.record, step.member, self._mark)

    def _undo(self) -> str:
        """Returns the outcome, in a sentence."""

        def undo(step: MemberStep) -> None:
            planned = self._planned(step)._replace(new_branch=step.name in self._branch_made)
            undo_creation.undo_member(self._ctx, self.record, step.member, planned)

        if self._head_start:
            self._head_start.stop()
        undo_creation.end_processes(self._mark)
        try:
            saved_in = self._save_edits()
        except EXPECTED as problem:
            return f"Nothing was undone ({explain(problem).message}); see: git poly doctor --fix"

        begun = [step for step in self.steps if step.name in self._begun]
        problems = list(parallel.for_each(undo, begun, 1).failed.values())
        # What was refused is final. What merely failed stays in the journal, for a later try.
        if all(isinstance(problem, RefusedError) for problem in problems):
            if not self._before:
                undo_creation.forget_set(self._ctx.store, self.record)
            journal.end(self._ctx.store, self.record)
        lines = ["All was undone, except:" if problems else "Nothing was created."]
        lines += [problem.message for problem in problems]
        if saved_in:
            lines.append(f"What was written there meanwhile is in {files.shorten(saved_in)}")
        return "\n".join(lines)

    def _save_edits(self) -> str | None:
        """Returns where in the trash they are. Taken work needs no saving, as its clone has it."""
        edited = [
            step.member
            for step in self.steps
            if not step.taken and self._filler.may_hold_work(self.record, step.member)
        ]
        if not edited:
            return None
        return recovery.trash_half_made(
            self._ctx,
            self.record,
            edited,
            whole=not self._before,
            checked_out=self._filler.filled_at,
        )


def _comparable(step: MemberStep) -> MemberStep:
    """The step without what `_adopt` adds to it."""
    return step._replace(member=step.member._replace(port=None, untrusted=False))
