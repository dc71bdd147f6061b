"""Checking a new member out: perhaps first at its last known base, and then at its final commit."""

import os

from gitpolytree import files, parallel
from gitpolytree.create import written_meanwhile
from gitpolytree.create.plan import MemberStep
from gitpolytree.errors import RefusedError
from gitpolytree.git import checkout, layout, refs
from gitpolytree.git.handle import GitError
from gitpolytree.sets import marked_processes
from gitpolytree.sets.context import Context
from gitpolytree.sets.model import Member, Record


class Filler:
    def __init__(self, ctx: Context, steps: list[MemberStep], mark: str) -> None:
        """`steps` are those of the first plan. The filters that git starts bear the mark."""
        self.first_commits = {step.name: step.commit for step in steps}
        self.filled_at: dict[str, int] = {}  # by the file system's clock, in nanoseconds
        self._last_tried: dict[str, str] = {}  # the commit, by member
        self._first_failures: dict[str, GitError] = {}
        self._events = ctx.events
        self._mark = mark
        self._workers = min(parallel.cores(), ctx.jobs) // max(len(steps), 1)

    def fill(self, step: MemberStep) -> None:
        git = step.member.git.with_env(**marked_processes.variables(self._mark))
        self._last_tried[step.name] = step.commit
        with self._events.step(step.name, "checking out"):
            checkout.fill(git, step.commit, self._workers)
        # Git writes the index after the files, so a file that is newer is not git's.
        index_file = os.path.join(layout.require_git_dir(step.member.path), "index")
        self.filled_at[step.name] = os.stat(index_file).st_mtime_ns

    def try_to_fill(self, step: MemberStep) -> None:
        """For the last known base. The fetched commit may not have its fault."""
        try:
            self.fill(step)
        except GitError as error:
            self._first_failures[step.name] = error

    def make_final(self, step: MemberStep) -> None:
        """Go from whatever was checked out during the fetch to the final commit."""
        member, first = step.member, self.first_commits[step.name]
        if step.name not in self.filled_at:
            if self._was_worked_in_so_far(member):
                raise self._first_failures[step.name]  # to start afresh would delete that work
            checkout.empty(member.path)
            self.fill(step)
        elif first != step.commit:
            self._refuse_if_worked_in(member)
            if not checkout.same_attributes(member.git, first, step.commit):
                checkout.empty(member.path)
            self.fill(step)
        # HEAD moves last. After a crash, that is how a finished checkout is known.
        if first != step.commit:
            why = f"reset: moving to {step.source}"
            refs.move(member.git, "HEAD", step.commit, old=first, why=why)

    def may_hold_work(self, record: Record, member: Member) -> bool:
        if member.name in self.filled_at:
            return written_meanwhile.may_hold_work(record, member)
        return self._was_worked_in_so_far(member)

    def _was_worked_in_so_far(self, member: Member) -> bool:
        commit = self._last_tried.get(member.name)
        return commit is not None and written_meanwhile.may_hold_work_so_far(member, commit)

    def _refuse_if_worked_in(self, member: Member) -> None:
        """Someone may have begun during a slow fetch."""
        written = [
            path
            for path, entry in files.walk(member.path)
            if not entry.is_dir()
            and entry.stat(follow_symlinks=False).st_mtime_ns > self.filled_at[member.name]
        ]
        if refs.commit_of(member.git, "HEAD") != self.first_commits[member.name]:
            written.append("a commit")
        if written:
            message = f"{written[0]} was written during the fetch, and the base has moved since"
            raise RefusedError(message, "run this again, and let it end before you begin")
