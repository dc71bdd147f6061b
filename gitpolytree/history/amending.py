"""Amending a member's last commit. `push` may then force it, as it may after a sync."""

from gitpolytree.errors import RefusedError
from gitpolytree.git import commits, reflog, refs
from gitpolytree.history import own_work, pushed_branch, right_to_force
from gitpolytree.history.own_work_types import Progress
from gitpolytree.history.right_to_force import Rewrite
from gitpolytree.sets.model import Member, Record

_HINT = "commit there without --amend, or leave it out with -r"


def require_own_commit(record: Record, member: Member, tip: str) -> None:
    work = own_work.compare_with_base(record, member, tip)
    if work.progress is Progress.MERGED:
        raise RefusedError("its last commit is merged already", _HINT)
    if not work.commits or work.commits[-1].id != tip:
        raise RefusedError("it has no commit of its own to amend", _HINT)

    last = work.commits[-1]
    is_shared = tip in pushed_branch.pushed_from_elsewhere(member) or not work.to_push
    if is_shared and pushed_branch.by_other_people(member, [last]):
        raise RefusedError(f"its last commit, {last}, is {last.author}'s", _HINT)
    if work.pushed_tip and work.to_pull and not work.to_push:
        raise RefusedError(
            "the remote has commits on top of its last one", "bring them in first: git poly pull"
        )


def note_amended(record: Record, member: Member) -> None:
    """Call after git has amended. It is only trusted if the new commit took the old one's place."""
    git = member.git
    moves = reflog.read(git, f"refs/heads/{member.branch}")
    last = next((move for move in reversed(moves) if move.message.startswith(reflog.AMENDED)), None)
    if not last or not last.old or not refs.commit_of(git, last.old):
        return
    replaced, added = commits.both_sides(git, last.old, last.new)
    if len(replaced) == len(added) == 1 and replaced[0].parents == added[0].parents:
        right_to_force.grant(record, member, Rewrite(last.old, last.new))
