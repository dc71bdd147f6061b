"""The branch that a member lands in. In a stacked set, other sets have to land there first."""

from collections.abc import Sequence
from typing import NamedTuple

from gitpolytree import parallel, text
from gitpolytree.errors import RefusedError
from gitpolytree.forges import pull_requests
from gitpolytree.forges.pull_requests import Arrangement
from gitpolytree.git import refs
from gitpolytree.history import fetching, merged
from gitpolytree.landing.proof import CHECK_THE_NETWORK
from gitpolytree.provision.wiring import pins
from gitpolytree.sets import stacks
from gitpolytree.sets.context import Context
from gitpolytree.sets.model import Member, Record


class Parent(NamedTuple):
    """A set whose branch a member builds on."""

    name: str
    ref: str
    exists: bool  # its branch may have been kept when the set was removed


class Target(NamedTuple):
    ref: str  # empty if the member began on a commit, and the repo has no default branch
    unmerged_parents: Sequence[Parent] = ()  # the nearest first


def find(record: Record, member: Member, below: Sequence[Record]) -> Target:
    """By what was last fetched. `below` is what `fetch` gave."""
    if not member.base.startswith("refs/"):
        return Target(member.default_branch)  # a tag or a commit never moves
    is_on_local_branch = member.base.startswith("refs/heads/")
    if not record.parent or not is_on_local_branch or member.base == member.default_branch:
        return Target(member.base)

    if not below:
        further = Target(member.default_branch)
    elif in_parent := stacks.counterpart(below[0], member):
        further = find(below[0], in_parent, below[1:])
    else:
        return Target(member.base)

    git = member.clone_git
    parent_tip = refs.commit_of(git, member.base)
    if not parent_tip or not further.ref:
        return Target(member.base)
    places = [*(parent.ref for parent in further.unmerged_parents), further.ref]
    for tip in (refs.commit_of(git, place) for place in places):
        if tip and merged.holds_all_of(git, parent_tip, tip):
            return further
    parent = Parent(record.parent, member.base, exists=bool(below))
    return Target(further.ref, [parent, *further.unmerged_parents])


def fetch(ctx: Context, record: Record) -> tuple[Record, list[Record]]:
    """The set and those below it, after a fetch in the repos in which the set has a branch."""
    clones = {member.clone for member in record.writable}
    whole = [record, *stacks.sets_below(ctx, record)]
    parts = [
        each._replace(members=tuple(m for m in each.writable if m.clone in clones))
        for each in whole
    ]
    parts = fetching.fetch(ctx, parts, CHECK_THE_NETWORK)
    record, *below = (
        each.with_members(*part.members) for each, part in zip(whole, parts, strict=True)
    )
    return record, below


def arrange(ctx: Context, record: Record, members: Sequence[Member]) -> Arrangement:
    """For the pull requests of these members. A parent that is not pushed is refused."""
    order = [member.name for member in pins.libraries_first(record)]
    if not record.parent or not members:
        return Arrangement(order, {})
    _, below = fetch(ctx, record)

    def branch_for(member: Member) -> str:
        target = find(record, member, below)
        # A pull request cannot target a branch in the fork that it comes from.
        if not pull_requests.fork_of(ctx, member):
            for parent in target.unmerged_parents:
                if _takes_pull_requests(ctx, member, parent):
                    return refs.short(parent.ref)
        return refs.branch_of(target.ref, member.remote)

    bases = parallel.for_each(branch_for, members, pull_requests.FORGE_JOBS).require_all()
    return Arrangement(order, bases)


def _takes_pull_requests(ctx: Context, member: Member, parent: Parent) -> bool:
    """It does until its own pull request is merged or closed."""
    branch = refs.short(parent.ref)
    if pull := pull_requests.find(ctx, member, branch):
        return pull.is_open
    if refs.commit_of(member.clone_git, f"refs/remotes/{member.remote}/{branch}"):
        return True
    hint = f"push that first: {text.command('push', parent.name, '--pr')}"
    if not parent.exists:
        hint = f"push it: {text.git_command(member.clone, 'push', member.remote or '', branch)}"
    raise RefusedError(f"it is stacked on '{parent.name}', whose branch is not pushed", hint)
