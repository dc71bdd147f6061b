"""Which commit was made from which, by a rebase, a cherry-pick or an amend.

Scripts and agents make several commits in one second. So each commit has one new form at most,
and one that kept the subject comes before one that has only the author and date in common.
"""

from collections import defaultdict, deque
from collections.abc import Callable, Hashable, Sequence

from gitpolytree.git import trees
from gitpolytree.git.commits import Commit
from gitpolytree.git.handle import Git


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


def with_a_copy(git: Git, some: Sequence[Commit], others: Sequence[Commit]) -> list[Commit]:
    """Those of `some` that have a copy among the others.

    A script can give unrelated commits one author, date and subject, so the paths count too.
    """
    identities = {each.identity for each in some} & {each.identity for each in others}
    alike = [each for each in (*some, *others) if each.identity in identities]
    if not alike:
        return []
    plain = [each for each in alike if len(each.parents) == 1]
    changes = trees.changes_of_each(git, [(each.parents[0], each.id) for each in plain])
    paths = {each: set(changed) for each, changed in zip(plain, changes, strict=True)}

    def is_copy(original: Commit, other: Commit) -> bool:
        if original.identity != other.identity:
            return False
        # One without paths is a merge, or a pick of what the branch had already.
        first, second = paths.get(original), paths.get(other)
        return not first or not second or not first.isdisjoint(second)

    return [each for each in some if any(is_copy(each, other) for other in others)]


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
