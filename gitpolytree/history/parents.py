"""What a stacked set must wait for: a set below it that has yet to land, or to take commits out."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

from gitpolytree import text
from gitpolytree.errors import RefusedError
from gitpolytree.git import commits, refs
from gitpolytree.git.commits import Commit
from gitpolytree.history import own_work, planning, pushed_branch
from gitpolytree.history.own_work_types import OwnWork, Progress
from gitpolytree.history.pushed_branch import Relation
from gitpolytree.sets import stacks
from gitpolytree.sets.context import Context
from gitpolytree.sets.model import Member, Record


class InParent(NamedTuple):
    parent: Record
    ref: str  # the branch that has dropped them
    commits: Sequence[Commit]
    command: str  # the parent's next step


def with_dropped_commits(
    ctx: Context, record: Record, member: Member, work: OwnWork
) -> InParent | None:
    """The lowest set that has such commits, if this member has them too."""
    for parent, below, its_work in _work_below(ctx, record, member):
        found = _purged(parent, below, its_work) or _withdrawn(parent, below, its_work)
        if found and commits.is_ancestor(member.clone_git, found.commits[0].id, work.tip):
            return found
    return None


def outdated(ctx: Context, record: Record, member: Member) -> InParent | None:
    """A set below was rewritten on its remote. A sync would take its old commits from here."""
    for parent, below, its_work in _work_below(ctx, record, member):
        if found := _withdrawn(parent, below, its_work):
            return found
    return None


def lowest_unmerged(ctx: Context, record: Record, member: Member) -> Record | None:
    for parent, _, its_work in _work_below(ctx, record, member):
        if its_work.progress is Progress.OPEN:
            return parent
    return None


def refuse_outdated(ctx: Context, record: Record, member: Member) -> None:
    if below := outdated(ctx, record, member):
        name = below.parent.name
        raise RefusedError(
            f"it builds on '{name}', which has commits that {refs.short(below.ref)} has dropped",
            f"bring that up to date first: {text.command('sync', name)}",
        )


def _work_below(
    ctx: Context, record: Record, member: Member
) -> Iterator[tuple[Record, Member, OwnWork]]:
    for parent, below in stacks.members_below(ctx, record, member):
        if tip := refs.branch_tip(below.clone_git, below.branch or ""):
            yield parent, below, own_work.compare_with_base(parent, below, tip)


def _purged(parent: Record, member: Member, work: OwnWork) -> InParent | None:
    purged = own_work.purged(member, work)
    if not purged:
        return None
    return InParent(parent, member.base, purged, text.command("sync", parent.name))


def _withdrawn(parent: Record, member: Member, work: OwnWork) -> InParent | None:
    if not work.pushed_tip or work.pushed_tip == work.tip or work.progress is Progress.MERGED:
        return None
    pushed = pushed_branch.compare(parent, member, work, work.pushed_tip)
    if not pushed.withdrawn.commits or pushed.relation is not Relation.REMOTE_IS_NEWER:
        return None
    pull = text.command("pull", parent.name, "-r", member.name)
    if not planning.pull_keeps_everything(member, work.tip, work.pushed_tip, pushed):
        pull += " --dry-run"  # only the user knows whether they were meant to go
    return InParent(parent, member.tracking_ref or "", pushed.withdrawn.commits, pull)
