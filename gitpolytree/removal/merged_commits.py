"""Which of a trashed worktree's commits have reached its base, and so are not only in the trash."""

from gitpolytree.git import commits, refs
from gitpolytree.git.commits import Commit
from gitpolytree.git.handle import Git
from gitpolytree.history import merged
from gitpolytree.sets.model import Member
from gitpolytree.sets.trash.entry_types import TrashedWorktree


def find(git: Git, item: TrashedWorktree) -> list[Commit]:
    """The handle borrows the entry's objects. The bases are taken as they are now."""
    member = item.member
    found = []
    for name in dict.fromkeys([member.base, member.default_branch]):
        base = refs.commit_of(git, name) if name else None
        if not base:
            continue
        for tip in item.tips:
            found += _merged_into(git, member, tip, base)
    return found


def _merged_into(git: Git, member: Member, tip: str, base: str) -> list[Commit]:
    # The work starts where it leaves the base, unless it was merged as it is, or was stacked.
    for start in dict.fromkeys([commits.merge_base(git, tip, base), member.base_commit]):
        if not start or start == tip or not refs.commit_of(git, start):
            continue
        if merged.is_merged(git, start, tip, base):
            return commits.between(git, [tip], [start])
    return []
