"""Which commit was made from which, by a rebase, a cherry-pick or an amend.

Scripts and agents make several commits in one second. So each commit has one new form at most,
and one that kept the subject comes before one that has only the author and date in common.
"""

from collections import defaultdict, deque
from collections.abc import Callable, Hashable, Sequence

from gitpolytree.git.commits import Commit


def find(old: Sequence[Commit], new: Sequence[Commit]) -> dict[Commit, Commit]:
    """The new form of each old commit that has one. Both lists are oldest first."""
    copies = plain_copies(old, new)
    taken = set(copies.values())
    other_old = [commit for commit in old if commit not in copies]
    other_new = [commit for commit in new if commit not in taken]
    return copies | _pair_up(other_old, other_new, lambda commit: commit.authorship)


def plain_copies(old: Sequence[Commit], new: Sequence[Commit]) -> dict[Commit, Commit]:
    """Like `find`, without the commits that were reworded."""
    return _pair_up(old, new, lambda commit: commit.identity)


def _pair_up(
    old: Sequence[Commit], new: Sequence[Commit], key: Callable[[Commit], Hashable]
) -> dict[Commit, Commit]:
    waiting: dict[Hashable, deque[Commit]] = defaultdict(deque)
    for commit in new:
        waiting[key(commit)].append(commit)

    pairs = {}
    for commit in old:
        if candidates := waiting[key(commit)]:
            pairs[commit] = candidates.popleft()
    return pairs
