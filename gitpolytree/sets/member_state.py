"""The state of one member's worktree: which branch it is on, and what is unfinished there."""

import re
from typing import NamedTuple

from gitpolytree import text
from gitpolytree.errors import RefusedError
from gitpolytree.git import head, layout, reflog, status
from gitpolytree.git.head import Operation
from gitpolytree.git.status import Changes
from gitpolytree.sets.model import Health, Member, Record

_RENAMED = re.compile(r"Branch: renamed refs/heads/(\S+) to refs/heads/(\S+)", re.I)


class MemberState(NamedTuple):
    member: Member
    health: Health
    changes: Changes
    branch: str | None  # the one checked out, also while a rebase has detached HEAD from it
    operation: Operation | None = None
    sandbox_operation: Operation | None = None

    @classmethod
    def unknown(cls, member: Member, health: Health) -> "MemberState":
        """For a member that git cannot look at."""
        return cls(member, health, Changes.none(), member.branch)

    @property
    def name(self) -> str:
        return self.member.name

    @property
    def drifted(self) -> bool:
        """Whether it was switched away from the set's branch, or a reference onto a branch."""
        return self.branch != self.member.branch

    @property
    def is_unfinished(self) -> bool:
        return bool(self.operation or self.sandbox_operation or self.changes.conflicted)

    def require_no_operation(self, hint: str = "finish it first") -> None:
        _refuse_in_sandbox(self.sandbox_operation)
        if self.operation:
            raise RefusedError(f"a {self.operation} is in progress", hint)

    def require_own_branch(self) -> None:
        """Other people may share any other branch, so we only ever change the set's own."""
        member = self.member
        if member.branch and member.is_default_branch(member.branch):
            raise RefusedError(
                f"'{member.branch}' is the default branch, which is never a set's branch",
                f"start a branch there: {text.git_command(member.path, 'switch', '-c', 'NAME')}\n"
                "and make it the set's: git poly rename NAME",
            )
        if not self.drifted:
            return
        if not self.branch:
            problem = "HEAD is detached"
        elif member.is_base_branch(self.branch):
            problem = f"it is on its base branch '{self.branch}'"
        elif member.reference:
            problem = f"it is a reference, but is on the branch '{self.branch}'"
        else:
            problem = f"it is on '{self.branch}', not on the set's branch '{member.branch}'"
        raise RefusedError(problem, f"go back first: {switch_back(member)}")


def _in_sandbox(record: Record, member: Member) -> Operation | None:
    return head.operation_by_files(record.paths.member(member.name).sandbox_git_dir)


def _refuse_in_sandbox(operation: Operation | None) -> None:
    if operation:
        message = f"a {operation} is in progress in the sandbox"
        raise RefusedError(message, "finish it there first: git poly link")


def require_none_in_sandbox(record: Record, member: Member) -> None:
    _refuse_in_sandbox(_in_sandbox(record, member))


def switch_back(member: Member) -> str:
    """The command that ends a drift. Git would otherwise overwrite ignored files unasked."""
    target = member.branch or "--detach"
    return text.git_command(member.path, "switch", "--no-overwrite-ignore", target)


def read(record: Record, member: Member, *, refresh_index: bool = False) -> MemberState:
    """`refresh_index` speeds up the next look, but could get in a running agent's way."""
    in_sandbox = _in_sandbox(record, member)
    health = member.health()
    if health is not Health.OK:
        return MemberState.unknown(member, health)._replace(sandbox_operation=in_sandbox)

    git_dir = layout.require_git_dir(member.path)
    changes = status.changes(member.git, refresh_index=refresh_index)
    branch = changes.branch or head.branch_in_operation(git_dir)
    return MemberState(member, health, changes, branch, head.operation(git_dir), in_sandbox)


def follow_renames(record: Record) -> Record:
    """The record with each branch under the name that `git branch -m` has given it since."""
    record = record.with_members(*(_under_new_name(member) for member in record.writable))
    branches = {member.branch for member in record.writable if member.branch}
    return record._replace(branch=branches.pop()) if len(branches) == 1 else record


def _under_new_name(member: Member) -> Member:
    current = head.current_branch(member.path)
    if current == member.branch or member.health() is not Health.OK:
        return member

    # A rename is logged for HEAD if the branch was checked out, and moves the branch's own log.
    logs = ["HEAD", f"refs/heads/{current}"] if current else ["HEAD"]
    for log in logs:
        name = member.branch
        for move in reflog.read(member.git, log):
            renamed = _RENAMED.fullmatch(move.message)
            if renamed and renamed[1] == name:
                name = renamed[2]
        if name != member.branch and not member.is_base_branch(name):
            return member._replace(branch=name)
    return member
