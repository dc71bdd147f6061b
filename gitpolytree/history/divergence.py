"""Where a branch leaves another, which may have been rewound or rewritten since."""

import re
from collections.abc import Collection, Sequence
from typing import NamedTuple

from gitpolytree.git import commits, refs
from gitpolytree.git.commits import Commit
from gitpolytree.git.handle import Git
from gitpolytree.history import branch_log, merged, rewritten_here
from gitpolytree.sets.model import Member

_REPLACEMENT = re.compile(r"Take \S+ in place of the commits up to [0-9a-f]{7}")


class Divergence(NamedTuple):
    """How a tip stands to another branch, judged by commits alone."""

    start: str | None  # None if they have no history in common
    own: list[Commit]  # oldest first
    dropped: list[Commit]  # in the tip and once in the other branch, but no longer
    behind: int
    stray: Sequence[Commit] = ()  # those of the dropped that are not below the start


def find(git: Git, tip: str, other: str, once_in_other: Collection[str]) -> Divergence:
    only_ours, only_theirs = commits.both_sides(git, tip, other)
    still_in_other = {other, *(commit.id for commit in only_theirs), *_parents(only_ours)}
    own = only_ours
    if only_ours and not still_in_other.issuperset(once_in_other):
        own = commits.between(git, [tip], [other, *once_in_other])

    replaced = _replaced_by_merges(git, only_ours)
    own = [commit for commit in own if commit.id not in replaced]
    accounted_for = replaced | {commit.id for commit in own}
    dropped = [commit for commit in only_ours if commit.id not in accounted_for]

    start = _newest_start(git, _parents(own) - replaced, dropped) if own else tip
    ends = newest_of_each_line(dropped)
    if ends and [end.id for end in ends] != [start]:
        # The user has merged the other branch since, which does not take them out.
        lost = [end for end in ends if not merged.holds_all_of(git, end.id, other)]
        if lost:
            start = lost[-1].id
            dropped = [*(commit for commit in dropped if commit.id != start), lost[-1]]
        elif all(commit.id != start for commit in dropped):
            dropped = []
    return Divergence(start, own, dropped, behind=len(only_theirs))


def newest_of_each_line(some: Sequence[Commit]) -> list[Commit]:
    """There are several if a base that was rewritten has been merged in, and rewritten again."""
    parents = {name for commit in some for name in commit.parents}
    return [commit for commit in some if commit.id not in parents]


def replacement_message(ref: str, old: str) -> str:
    """For the commit with which a merge takes out what the other branch has dropped."""
    return f"Take {refs.short(ref)} in place of the commits up to {old[:7]}"


def _replaced_by_merges(git: Git, some: Sequence[Commit]) -> set[str]:
    """The commits that are only still in the history, since such a merge took their place."""
    replaced: set[str] = set()
    for commit in some:
        if len(commit.parents) == 2 and _REPLACEMENT.fullmatch(commit.subject):
            new, old = commit.parents
            replaced.update(each.id for each in commits.between(git, [old], [new]))
    return replaced


def _parents(some: Sequence[Commit]) -> set[str]:
    """The commits that these were built on."""
    return {name for commit in some for name in commit.parents} - {commit.id for commit in some}


def _newest_start(git: Git, candidates: set[str], dropped: Sequence[Commit]) -> str | None:
    """There are several after the base was merged in."""
    newest = commits.newest_of(git, sorted(candidates)) if len(candidates) > 1 else [*candidates]
    dropped_ids = {commit.id for commit in dropped}
    still_in_base = [name for name in newest if name not in dropped_ids]
    return next(iter(still_in_base or newest), None)


def from_base(member: Member, tip: str, base: str, earlier: list[str]) -> Divergence:
    """`earlier` has the commits at which the base once was."""
    git = member.clone_git
    recorded = [member.base_commit] if member.base_commit else []
    split = find(git, tip, base, [*recorded, *earlier])
    dropped_ids = {commit.id for commit in split.dropped}
    if dropped_ids and not dropped_ids.isdisjoint(branch_log.made_here(member)):
        # Our commits reached the base and were taken out again. They are still our work.
        return find(git, tip, base, recorded)
    copies = rewritten_here.copies_of_dropped(member, split.own, base, [*recorded, *earlier])
    if not copies:
        return split

    ours_or_later: set[str] = set()
    for commit in split.own:
        if commit not in copies or not ours_or_later.isdisjoint(commit.parents):
            ours_or_later.add(commit.id)
    below_ours = [commit for commit in copies if commit.id not in ours_or_later]
    # One that has been reverted does no more harm than any other commit of ours.
    subjects = {commit.subject for commit in split.own}
    stray = [
        commit
        for commit in copies
        if commit.id in ours_or_later and f'Revert "{commit.subject}"' not in subjects
    ]
    return split._replace(
        start=below_ours[-1].id if below_ours else split.start,
        own=[commit for commit in split.own if commit not in (*below_ours, *stray)],
        dropped=[*split.dropped, *below_ours, *stray],
        stray=stray,
    )
