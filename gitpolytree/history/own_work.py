"""Where a member's own work starts, and how far it has got. Every command asks this module.

A commit is the member's own unless its base has it, or once had it. So what a base has lost by
being rewound, amended or squashed is never taken for our work. Then the start moves past those
of our commits whose content has reached the base already.
"""

from collections.abc import Sequence
from typing import NamedTuple

from gitpolytree import __version__, hashing, text
from gitpolytree.errors import RefusedError
from gitpolytree.git import commits, layout, reflog, refs, trees
from gitpolytree.git.commits import Commit
from gitpolytree.git.handle import Git
from gitpolytree.history import (
    branch_log,
    divergence,
    last_seen,
    merged,
    own_work_cache,
    rewritten_here,
)
from gitpolytree.history.last_seen import LastSeen
from gitpolytree.history.own_work_types import OwnWork, Progress
from gitpolytree.sets.model import Member, Origin, Record


class _CloneFacts(NamedTuple):
    """What one clone's files say now about some of its members' bases and branches."""

    refs: dict[str, str]
    logs: dict[str, tuple[int, int]]
    grafts: list[str]


def measure(record: Record, member: Member, tip: str) -> OwnWork:
    """As `compare_with_base`. For a member that is still where we made it, git is not asked."""
    return measure_each([(record, member, tip)])[0]


def measure_each(tips: Sequence[tuple[Record, Member, str]]) -> list[OwnWork]:
    """For members of one clone. What they share is read once."""
    moved = [member for _, member, tip in tips if not _is_as_made(member, tip)]
    facts = _read_clone(moved) if moved else _CloneFacts({}, {}, [])
    return [
        OwnWork(tip, base=tip, start=tip)
        if _is_as_made(member, tip)
        else _remembered_or_compared(record, member, tip, facts)
        for record, member, tip in tips
    ]


def compare_with_base(record: Record, member: Member, tip: str) -> OwnWork:
    return _remembered_or_compared(record, member, tip, _read_clone([member]))


def _is_as_made(member: Member, tip: str) -> bool:
    return tip == member.first_commit == member.base_commit and member.origin is Origin.OWN


def _refs_that_matter(member: Member) -> list[str]:
    names = (member.base, member.default_branch, member.tracking_ref or "")
    return [name for name in names if name.startswith("refs/")]


def _logs_that_matter(member: Member) -> list[str]:
    return [member.base, f"refs/heads/{member.branch}"]


def _read_clone(members: Sequence[Member]) -> _CloneFacts:
    git = members[0].clone_git
    return _CloneFacts(
        refs.exactly(git, [ref for each in members for ref in _refs_that_matter(each)]),
        reflog.signatures(git, {ref for each in members for ref in _logs_that_matter(each)}),
        layout.grafts(members[0].clone),
    )


def _remembered_or_compared(
    record: Record, member: Member, tip: str, facts: _CloneFacts
) -> OwnWork:
    known = {ref: facts.refs[ref] for ref in _refs_that_matter(member) if ref in facts.refs}
    logs = [facts.logs.get(ref) for ref in _logs_that_matter(member)]
    seen = last_seen.read(record, member)

    inputs = (__version__, member, tip, known, seen, logs, facts.grafts)
    key = hashing.digest(repr(inputs))
    if work := own_work_cache.read(record, member, key):
        return work

    work = _compare(member, tip, known, seen)
    if work.pushed_tip:
        to_push, to_pull = commits.ahead_behind(member.clone_git, tip, work.pushed_tip)
        work = work._replace(to_push=to_push, to_pull=to_pull)
    if tip != work.base:  # otherwise it took no git process
        own_work_cache.write(record, member, key, work)
    return work


def _compare(member: Member, tip: str, known: dict[str, str], seen: LastSeen) -> OwnWork:
    git = member.clone_git
    base = known.get(member.base) if member.base.startswith("refs/") else member.base
    work = OwnWork(
        tip,
        base=base or member.base_commit,
        start=None,
        base_is_gone=not base,
        pushed_tip=known.get(member.tracking_ref or ""),
    )
    if not work.base or (work.base_is_gone and not refs.commit_of(git, work.base)):
        return work._replace(progress=Progress.OPEN)

    earlier = seen.once_in_base(member)
    split = divergence.from_base(member, tip, work.base, earlier)
    work = work._replace(
        start=split.start,
        commits=split.own,
        dropped=split.dropped,
        stray=split.stray,
        behind=split.behind,
    )

    if not split.own:
        has_landed = _has_landed_whole(member, work)
        return work._replace(progress=Progress.MERGED if has_landed else Progress.UNTOUCHED)

    # A tag or a commit never moves, so work that began on one lands in the default branch.
    landing_place = work.base
    if not member.base.startswith("refs/"):
        landing_place = known.get(member.default_branch, work.base)
    pushed = work.pushed_tip or seen.tips.get(member.tracking_ref or "")
    work = work._replace(progress=Progress.OPEN)
    judged = _judge_by_content(git, work, landing_place, pushed)
    if not member.branch or (landing_place == work.base and not work.behind):
        return judged

    landed = judged.start if judged.landed else None
    if judged.progress is Progress.MERGED:
        landed = tip
    form = rewritten_here.merged_earlier_form(member, work._replace(base=landing_place), landed)
    return work._replace(merged_form=form) if form else judged


def _has_landed_whole(member: Member, work: OwnWork) -> bool:
    """The branch has no commits that the base lacks. Did it bring work, or only move up?"""
    if work.tip == member.first_commit and member.origin is Origin.OWN:
        return False
    began_at = member.first_commit if member.origin is Origin.OWN else member.base_commit
    last = next(reversed(branch_log.made_here(member)), None)
    if not last and member.origin is not Origin.OWN:
        last = member.first_commit

    git = member.clone_git
    if not last or not began_at or not all(refs.commit_of(git, name) for name in (last, began_at)):
        return False
    if commits.is_ancestor(git, last, began_at) or not trees.changes(git, began_at, last):
        return False
    return merged.holds_all_of(git, last, work.base)


def _judge_by_content(git: Git, work: OwnWork, base: str, pushed: str | None) -> OwnWork:
    if not work.start or (base == work.base and work.is_up_to_date):
        return work

    if base != work.base and commits.is_ancestor(git, work.tip, base):
        return work._replace(progress=Progress.MERGED)
    comparison = merged.compare(git, work.start, work.commits, base)
    landed = comparison.landed_up_to
    if landed == work.tip:
        return work._replace(progress=Progress.MERGED)

    # A reviewer may have added to the pushed branch before it was squashed, and perhaps deleted.
    may_have_more = comparison.may_conflict or not work.pushed_tip
    if may_have_more and pushed and _is_merged_with_more(git, work, pushed, base):
        return work._replace(progress=Progress.MERGED)

    work = work._replace(may_conflict=comparison.may_conflict)
    if not landed or base != work.base or work.stray:
        return work
    later = {commit.id for commit in commits.between(git, [work.tip], [landed])}
    return work._replace(
        start=landed,
        commits=[commit for commit in work.commits if commit.id in later],
        landed=[commit for commit in work.commits if commit.id not in later],
    )


def _is_merged_with_more(git: Git, work: OwnWork, pushed: str, base: str) -> bool:
    if pushed == work.tip or not refs.commit_of(git, pushed):
        return False
    return commits.is_ancestor(git, work.tip, pushed) and merged.holds_all_of(git, pushed, base)


def purged(member: Member, work: OwnWork) -> Sequence[Commit]:
    """The commits that the base has dropped with their content, and that the branch builds on."""
    if not work.dropped or work.base_is_gone:
        return ()
    if work.stray:
        return work.dropped
    git, last = member.clone_git, work.dropped[-1].id
    if layout.is_shallow(member.clone) and not commits.merge_base(git, last, work.base):
        return ()  # a shallow fetch has only cut the history between the two
    return () if merged.holds_all_of(git, last, work.base) else work.dropped


def require_start(record: Record, member: Member, work: OwnWork) -> str:
    if work.start:
        return work.start
    if work.base_is_gone:
        raise base_is_gone(record, member)
    message = f"it has no history in common with {refs.short(member.base)}"
    if layout.is_shallow(member.clone):
        deepen = text.git_command(member.clone, "fetch", "--unshallow")
        raise RefusedError(f"{message}, because the clone is shallow", f"fetch the rest: {deepen}")
    raise RefusedError(message, f"give it another base: {onto_command(record, member)}")


def onto_command(record: Record, member: Member) -> str:
    return text.command("sync", record.name, "-r", member.name, "--onto", "BASE")


def base_is_gone(record: Record, member: Member) -> RefusedError:
    problem = f"its base {refs.short(member.base)} is gone" if member.base else "it has no base"
    if member.default_branch and member.default_branch != member.base:
        problem += f", and {refs.short(member.default_branch)} does not have its content"
    return RefusedError(problem, f"name the new base: {onto_command(record, member)}")
