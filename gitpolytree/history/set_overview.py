"""One state and one next step for a whole set, as `list` and `status` both show them."""

from collections.abc import Mapping, Sequence
from enum import StrEnum
from typing import NamedTuple

from gitpolytree.forges import base as forges
from gitpolytree.history import next_step
from gitpolytree.history.overview import MemberOverview
from gitpolytree.history.own_work_types import Progress
from gitpolytree.sets import describe, running_agents
from gitpolytree.sets.context import Context
from gitpolytree.sets.model import Health, Record
from gitpolytree.sets.running_agents import AgentState, AgentStatus
from gitpolytree.sets.stored import Json

Pulls = Mapping[str, "forges.Pull | None"]  # by member


class SetState(StrEnum):
    """A set has the first of these that applies."""

    BROKEN = "broken"
    WAITING = "waiting"
    CONFLICT = "conflict"
    WORKING = "working"
    DIRTY = "dirty"
    UNPUSHED = "unpushed"
    PUSHED = "pushed"
    MERGED = "merged"
    UNTOUCHED = "untouched"


class SetOverview(NamedTuple):
    record: Record
    members: list[MemberOverview]
    agents: list[AgentStatus]
    state: SetState
    next_step: str
    pulls: Pulls | None  # None if the forge was not asked

    @property
    def latest_subject(self) -> str | None:
        tips = []
        for row in self.members:
            tips += [commit for commit in row.work.commits if not commit.is_merge][-1:]
        return max(tips, key=lambda commit: commit.author_time).subject if tips else None


def of_set(
    ctx: Context, record: Record, rows: list[MemberOverview], pulls: Pulls | None = None
) -> SetOverview:
    agents = running_agents.states(record)
    step = next_step.choose(ctx, record, rows, agents, pulls)
    return SetOverview(record, rows, agents, _state(rows, agents), step, pulls)


def _state(rows: Sequence[MemberOverview], agents: Sequence[AgentStatus]) -> SetState:
    if any(row.state.health is not Health.OK or row.work.base_is_gone for row in rows):
        return SetState.BROKEN
    if any(agent.state is AgentState.WAITING for agent in agents):
        return SetState.WAITING
    if any(row.conflicts or row.state.is_unfinished for row in rows):
        return SetState.CONFLICT
    if any(agent.state is not AgentState.DONE for agent in agents):
        return SetState.WORKING
    if any(row.state.changes.dirty for row in rows):
        return SetState.DIRTY
    if any(row.is_unpushed for row in rows):
        return SetState.UNPUSHED
    if any(row.is_open for row in rows):
        return SetState.PUSHED
    if any(row.work.progress is Progress.MERGED for row in rows):
        return SetState.MERGED
    return SetState.UNTOUCHED


def set_fields(overview: SetOverview) -> Json:
    """What `list` and `status` add to a set's JSON."""
    agents = [
        {"name": agent.name, "state": agent.state, "since": int(agent.since)}
        for agent in overview.agents
    ]
    return {"state": overview.state, "next": overview.next_step, "agents": agents}


def member_fields(overview: SetOverview, row: MemberOverview) -> Json:
    """What they add to each repo's."""
    pull = (overview.pulls or {}).get(row.member.name)
    pr = None
    if pull:
        pr = {"number": pull.number, "url": pull.url, "state": pull.state, "checks": pull.checks}
    return describe.worktree(row.state) | {
        "ahead": row.work.ahead,
        "stale": row.stale,
        "uses": list(row.wires.uses),
        "pr": pr,
    }
