"""What the reflogs say about a branch: where it has been, and which of that was our own doing."""

import re
from collections.abc import Iterator
from itertools import takewhile

from gitpolytree.git import reflog
from gitpolytree.git.handle import Git
from gitpolytree.git.reflog import RefMove
from gitpolytree.sets.model import Member

_BY_A_PERSON = re.compile(r"commit|cherry-pick|revert|am\b|branch: Created from the clone$")
_ONE_COMMIT = re.compile(r"commit(?! \(merge\))|cherry-pick|revert|am\b")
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


def ever_forced_away_by_others(member: Member) -> list[str]:
    moves = of_pushed_branch(member)
    return _left_behind([move for move in moves if move.message != reflog.PUSHED])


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


class _Past:
    """How the branch came to each tip that it has had."""

    def __init__(self, member: Member) -> None:
        self.moves = of_own_branch(member)
        self._reached_by: dict[str, int] = {}  # by tip, the place of a move in the log
        self._came_from: dict[int, int | None] = {}
        place = None
        for number, move in enumerate(self.moves):
            # Going back to a tip keeps that one's past, but a rebase may make a commit again.
            if move.new not in self._reached_by or _is_rebase(move):
                self._reached_by[move.new] = number
                self._came_from[number] = place
            place = self._reached_by[move.new]

    def way_to(self, tip: str) -> Iterator[RefMove]:
        """Newest first."""
        place = self._reached_by.get(tip)
        while place is not None:
            yield self.moves[place]
            place = self._came_from[place]

    def way_to_the_present(self) -> list[RefMove]:
        return list(self.way_to(self.moves[-1].new)) if self.moves else []


def lineage(member: Member) -> list[str]:
    """The tips that led to the present one, oldest first.

    What an undo or a reset took back is not among them, as nothing here was made from it.
    """
    return [move.new for move in reversed(_Past(member).way_to_the_present())]


def amended_tips(member: Member) -> list[str]:
    """The former tips from which the present one was made without a reset, oldest first."""
    past = _Past(member)
    since_reset = takewhile(
        lambda move: not move.message.startswith("reset:"), past.way_to_the_present()
    )
    sources = {move.old for move in since_reset}
    return [tip for tip in _left_behind(past.moves) if tip in sources]


def amended_or_reset_tips(member: Member) -> list[str]:
    """As `amended_tips`, with those that a reset took back.

    What an undone sync or pull made is left out. It has other people's commits, and it is not by
    the user's choice that the branch lacks those.
    """
    past = _Past(member)
    kept = set(past.way_to_the_present())

    def is_our_own(tip: str) -> bool:
        undone = takewhile(lambda move: move not in kept, past.way_to(tip))
        return all(_ONE_COMMIT.match(move.message) for move in undone)

    return [tip for tip in _left_behind(past.moves) if is_our_own(tip)]


def taken_back(member: Member) -> list[str]:
    """The other tips that the branch has had."""
    kept = set(lineage(member))
    return [move.new for move in of_own_branch(member) if move.new not in kept]
