"""What the reflogs say about a branch: where it has been, and which of that was our own doing."""

import re

from gitpolytree.git import reflog
from gitpolytree.git.handle import Git
from gitpolytree.git.reflog import RefMove
from gitpolytree.sets.model import Member

_BY_A_PERSON = re.compile(r"commit|cherry-pick|revert|am\b|branch: Created from the clone$")
_BY_A_REBASE = re.compile(r"(rebase|pull).*\(finish\)")
_ONLY_ADDS = re.compile(r"commit(?! \(amend\))|.*[Ff]ast-forward$")


def of_own_branch(member: Member) -> list[RefMove]:
    return reflog.read(member.clone_git, f"refs/heads/{member.branch}")


def of_pushed_branch(member: Member) -> list[RefMove]:
    return reflog.read(member.clone_git, member.tracking_ref) if member.tracking_ref else []


def _left_behind(moves: list[RefMove]) -> list[str]:
    return [move.old for move in moves if move.old and not _ONLY_ADDS.match(move.message)]


def former_tips(git: Git, ref: str) -> list[str]:
    """Where a branch was before each time that it may have been rewritten, oldest first."""
    return _left_behind(reflog.read(git, ref)) if ref.startswith("refs/") else []


def forced_away_by_others(member: Member) -> list[str]:
    """The former tips of the pushed branch, for the times since our own last push."""
    moves = of_pushed_branch(member)
    pushes = [at for at, move in enumerate(moves) if move.message == reflog.PUSHED]
    return _left_behind(moves[pushes[-1] + 1 :] if pushes else moves)


def _is_rebase(move: RefMove) -> bool:
    """One that only moved the branch up has made no commit."""
    return bool(_BY_A_REBASE.match(move.message)) and not move.message.endswith(f"onto {move.new}")


def was_rebased(member: Member) -> bool:
    return any(_is_rebase(move) for move in of_own_branch(member))


def written_here(member: Member) -> list[str]:
    """The commits that someone made on this branch one by one, and not by rebasing."""
    return [move.new for move in of_own_branch(member) if _BY_A_PERSON.match(move.message)]


def made_here(member: Member) -> list[str]:
    """The tips that came from work on this branch and not from moving it, oldest first."""
    moves = of_own_branch(member)
    return [move.new for move in moves if _BY_A_PERSON.match(move.message) or _is_rebase(move)]


def lineage(member: Member) -> list[str]:
    """The tips that led to the present one, oldest first.

    What an undo or a reset took back is not among them, as nothing here was made from it.
    """
    moves = of_own_branch(member)
    reached_by: dict[str, int] = {}
    came_from: dict[int, int | None] = {}  # by the place of a move in the log
    place = None
    for number, move in enumerate(moves):
        # A return to an earlier tip keeps that one's past. A rebase may make the same commit again.
        if move.new not in reached_by or _is_rebase(move):
            reached_by[move.new] = number
            came_from[number] = place
        place = reached_by[move.new]

    tips = []
    while place is not None:
        tips.append(moves[place].new)
        place = came_from[place]
    return tips[::-1]


def taken_back(member: Member) -> list[str]:
    """The other tips that the branch has had."""
    kept = set(lineage(member))
    return [move.new for move in of_own_branch(member) if move.new not in kept]
