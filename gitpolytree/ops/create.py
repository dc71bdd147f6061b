"""Making the planned worktrees: all of them, or none."""

import os
from collections.abc import Callable
from contextlib import suppress

from gitpolytree import parallel, process
from gitpolytree.config.settings import expand_path
from gitpolytree.errors import PolyError, RefusedError, explain
from gitpolytree.git import checkout, layout, marked, refs, worktrees
from gitpolytree.git.run import NO_HOOKS, GitError, git
from gitpolytree.model import Record
from gitpolytree.ops.context import Context
from gitpolytree.ops.plan import FORK_MARK, Step
from gitpolytree.sets import generated, readonly, stored
from gitpolytree.sets.names import is_placeholder
from gitpolytree.sets.pristine import Stamp
from gitpolytree.sets.trash import warm


class Creation:
    def __init__(self, ctx: Context, before: Record | None, record: Record, steps: list[Step]):
        self.ctx = ctx
        self.before = before
        self.record = record
        self.steps = steps
        self._first = {step.name: step.commit for step in steps}
        self._filled: set[str] = set()
        self._begun: set[str] = set()
        self._branched: set[str] = set()
        self._donors = warm.Donors(ctx.store)
        self._workers = min(process.cores(), ctx.jobs) // max(len(steps), 1)

    def apply(self, refetch: Callable[[], list[Step]] | None) -> Record:
        """With `refetch`, the last known bases are checked out while it asks the remotes."""
        try:
            self._journal()
            self._each(self._register)
            if refetch:
                final: list[Step] = []
                parallel.together(
                    lambda: final.extend(refetch()), lambda: self._each(self._prefill)
                )
                if final != self.steps:
                    self.steps = final
                    self._journal()
            self._each(self._complete)
        except BaseException as error:
            with process.uninterrupted():
                outcome = self._undo()
            raise explain(error).leaving(outcome) from None
        with process.uninterrupted():
            self.ctx.store.save(self.record)
            self.ctx.store.end(self.record)
        generated.write_workspace(self.record)
        return self.record

    def _each(self, work: Callable[[Step], object]) -> None:
        parallel.run_all(work, self.steps, self.ctx.jobs)

    def _making(self, step: Step) -> tuple[str, list[str], bool, str | None]:
        was_at = step.upgrade_from.start if step.upgrade_from else None
        return step.name, [self._first[step.name], step.commit], step.new_branch, was_at

    def _journal(self) -> None:
        ports = {member.name: member.port for member in self.record.members}
        members = (step.member._replace(port=ports[step.name]) for step in self.steps)
        self.record = self.record.with_members(*members)
        before = self.before and stored.dump_record(self.before)
        making = [self._making(step) for step in self.steps]
        self.ctx.store.begin("create", self.record, before=before, making=making)

    def _register(self, step: Step) -> None:
        member = step.member
        self._begun.add(step.name)
        with layout.repo_lock(member.source):
            if member.branch and step.new_branch:
                self._branched.add(step.name)
                try:
                    why = f"branch: Created from {step.source}"
                    refs.move(member.source, f"refs/heads/{member.branch}", step.commit, "", why)
                except GitError:
                    self._branched.discard(step.name)
                    raise
            if not step.upgrade_from:
                worktrees.register(member.source, member.path, member.branch, step.commit)

    def _fill(self, step: Step) -> None:
        with self.ctx.events.step(step.name, "checking out"):
            if step.commit == step.member.start:
                self._donors.prefill(step.member, self.ctx.config_of(step.member))
            checkout.fill(step.member.path, step.commit, self._workers)
        self._filled.add(step.name)

    def _prefill(self, step: Step) -> None:
        with suppress(GitError):  # the fetched commit may not have the fault
            self._fill(step)

    def _complete(self, step: Step) -> None:
        member = step.member
        if step.upgrade_from:
            readonly.unprotect(member.path)
            git(
                member.path,
                *NO_HOOKS,
                "checkout",
                "--quiet",
                "--no-overwrite-ignore",
                member.branch or "",
                "--",
            )
        else:
            self._check_out(step)
            if step.commit == member.start:
                Stamp(self.record.member_state(member.name)).take(
                    member, self.ctx.config_of(member)
                )
        self._configure_branch(step)
        self._run_hook(step)
        if member.reference:
            readonly.protect(member.path)

    def _check_out(self, step: Step) -> None:
        """From whatever was checked out during the fetch, to the final commit."""
        path, first = step.member.path, self._first[step.name]
        if step.name not in self._filled or not checkout.same_attributes(path, first, step.commit):
            checkout.empty(path)
            self._fill(step)
        elif first != step.commit:
            checkout.fill(path, step.commit, self._workers)
        # HEAD moves last: after a crash, that is how a finished checkout is known.
        if first != step.commit:
            refs.move(path, "HEAD", step.commit, first, f"reset: moving to {step.source}")

    def _run_hook(self, step: Step) -> None:
        member, config = step.member, self.ctx.config_of(step.member)
        # Such hooks often install, which would run a stranger's code here, unboxed.
        if member.origin == "fork" or (
            member.origin != "own" and self.record.sandbox not in (None, "none")
        ):
            return
        default = os.path.join(layout.common_dir(member.source), "hooks")
        hooks = expand_path(config.git.get("core.hookspath", default), member.source)
        in_config = any(key.startswith("hook.") for key in config.git)
        if in_config or os.access(os.path.join(hooks, "post-checkout"), os.X_OK):
            with self.ctx.events.step(step.name, "post-checkout hook"):
                checkout.run_post_checkout(member.path, hooks, step.commit)

    def _configure_branch(self, step: Step) -> None:
        member, branch = step.member, step.member.branch
        if not branch:
            return
        if is_placeholder(branch):
            marked.update_push_guard(member.source, wanted=True)
        remote = step.source.removeprefix("refs/remotes/").removesuffix(f"/{branch}")
        if member.origin == "fork":
            with layout.repo_lock(member.source):
                git(
                    member.source,
                    "config",
                    "--local",
                    "--",
                    f"branch.{branch}.{FORK_MARK}",
                    member.push_remote or "",
                )
        elif member.origin == "branch" and remote in self.ctx.config_of(member).remotes:
            with layout.repo_lock(member.source):
                worktrees.set_upstream(member.source, branch, remote)

    def _undo(self) -> str:
        from gitpolytree.sets import recovery

        def undo(step: Step) -> None:
            making = recovery.Making(*self._making(step))
            making = making._replace(new_branch=step.name in self._branched)
            recovery.undo_member(self.record, step.member, making)

        begun = [step for step in self.steps if step.name in self._begun]
        results = parallel.attempt_all(undo, begun, 1)
        left = [result for result in results if isinstance(result, PolyError)]
        # What merely failed stays in the journal, for the next command to undo.
        if all(isinstance(error, RefusedError) for error in left):
            if not self.before:
                recovery.settle_record(self.ctx.store, self.record, None)
            self.ctx.store.end(self.record)
        return (
            "\n".join(["All was undone, except:", *map(str, left)])
            if left
            else "Nothing was created."
        )
