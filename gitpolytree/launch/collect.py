"""Bringing back what was committed in a set's sandbox.

Every command that looks at a set imports this, so it keeps clear of the agents and the backends.
"""

import os

from gitpolytree import parallel
from gitpolytree.git import commits, refs
from gitpolytree.sandboxes import agreement, collecting
from gitpolytree.sets import sandbox_state
from gitpolytree.sets.context import Context
from gitpolytree.sets.model import Health, Member, Record


def bring_back_commits(ctx: Context, record: Record) -> None:
    if not record.was_sandboxed:
        return
    # The caller may have read the record before the set's first sandbox started.
    record = ctx.store.with_trust(record)
    running = sandbox_state.activity(record)

    def collect(member: Member) -> None:
        paths = record.paths.member(member.name)
        if os.path.isdir(paths.sandbox) and member.health() is Health.OK:
            collecting.collect(member, paths, ctx.events, running)

    parallel.run_all(collect, record.writable, ctx.jobs)


def side_branches(record: Record, member: Member) -> list[str]:
    """The branches with commits from the sandbox that the member's own branch does not have yet."""
    agreed = agreement.load(record.paths.member(member.name))
    if not agreed or not member.branch:
        return []
    clone = member.clone_git
    own_tip = refs.branch_tip(clone, member.branch)
    unmerged = []
    for name in dict.fromkeys(filter(None, [*agreed.earlier_side_branches, agreed.side_branch])):
        tip = refs.branch_tip(clone, name)
        if tip and not (own_tip and commits.is_ancestor(clone, tip, own_tip)):
            unmerged.append(name)
    return unmerged
