"""Bringing back what was committed in a set's sandbox.

Every command that looks at a set imports this, so it keeps clear of the agents and the backends.
"""

import os

from gitpolytree import parallel
from gitpolytree.sandboxes import collecting
from gitpolytree.sets import running_agents
from gitpolytree.sets.context import Context
from gitpolytree.sets.model import Health, Member, Record


def bring_back_commits(ctx: Context, record: Record) -> None:
    if not record.was_sandboxed:
        return
    # The caller may have read the record before the set's first sandbox started.
    record = ctx.store.with_trust(record)
    agent_running = bool(running_agents.running(record))

    def collect(member: Member) -> None:
        paths = record.paths.member(member.name)
        if os.path.isdir(paths.sandbox) and member.health() is Health.OK:
            collecting.collect(member, paths, ctx.events, agent_running=agent_running)

    parallel.run_all(collect, record.writable, ctx.jobs)
