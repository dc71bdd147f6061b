"""The table of sets that `list` prints, and the words for their agents."""

from __future__ import annotations

import sys
import time
from collections.abc import Sequence

from gitpolytree import text
from gitpolytree.cli.console import Console
from gitpolytree.cli.render.columns import Cell, Style, Styled, shortened
from gitpolytree.config.keys import Sandbox
from gitpolytree.forges import base as forges
from gitpolytree.history.overview import MemberOverview
from gitpolytree.history.set_overview import SetOverview, SetState
from gitpolytree.ops import list as list_sets
from gitpolytree.ops.list import ListedSet, ListResult
from gitpolytree.sets import sandbox_state
from gitpolytree.sets.context import Context
from gitpolytree.sets.model import Health
from gitpolytree.sets.running_agents import AgentStatus

_MOST_CLEAN_MEMBERS = 8  # in a larger set, a terminal only gets their number
_LONGEST_TOPIC = 50
_STYLES = {
    SetState.BROKEN: Style.RED,
    SetState.WAITING: Style.RED,
    SetState.CONFLICT: Style.RED,
    SetState.WORKING: Style.CYAN,
    SetState.DIRTY: Style.YELLOW,
    SetState.UNPUSHED: Style.YELLOW,
    SetState.PUSHED: Style.GREEN,
    SetState.MERGED: Style.GREEN,
    SetState.UNTOUCHED: Style.DIM,
}


def show(ctx: Context, console: Console, result: ListResult) -> None:
    """Raises if some set could not be read."""
    if console.json:
        console.answer(list_sets.as_json(result))
    else:
        console.long_answer(ctx.config.cwd, {}, lines(console, result.sets))
    if result.failure:
        raise result.failure
    if not result.sets and not console.json:
        console.note("There are no sets yet. Make one: git poly new NAME")


def lines(console: Console, sets: Sequence[ListedSet]) -> list[str]:
    """A terminal gets a few short lines for each set, and a pipe gets one long one."""
    rows: list[list[Cell]] = []
    for listed in sets:
        overview = listed.overview
        name = Styled(overview.record.name, Style.BOLD)
        state = Styled(overview.state, _STYLES[overview.state])
        age = Styled(text.age(time.time() - listed.used), Style.DIM)
        facts, topic = Styled(_facts(listed), Style.YELLOW), _topic(overview)
        step = Styled(f"next: {overview.next_step}", Style.DIM)
        if not sys.stdout.isatty():
            rows.append([name, state, _members(overview), age, facts, topic, step])
            continue
        rows.append([name, state, age, _members(overview)])
        if facts.text:
            rows.append(["", "", "", facts])
        if topic:
            rows.append(["", "", "", topic])
        rows.append(["", "", "", step])
    return console.columns(rows)


def _topic(overview: SetOverview) -> str:
    words = (overview.record.prompt or overview.latest_subject or "").split()
    return shortened(" ".join(words), _LONGEST_TOPIC)


def agent_words(agent: AgentStatus) -> str:
    seconds = time.time() - agent.since
    duration = text.age(seconds) if seconds >= 60 else f"{max(int(seconds), 0)}s"
    return f"{agent.name} {agent.state} for {duration}"


def pull_words(pull: forges.Pull | None) -> str:
    if not pull:
        return ""
    checks = f", checks {pull.checks}" if pull.checks else ""
    return f"#{pull.number} {pull.state}{checks}"


def _marks(overview: SetOverview, row: MemberOverview) -> list[str]:
    state = row.state
    marks: list[str] = []
    if state.health in (Health.MISSING, Health.BROKEN):
        marks.append(state.health)
    if state.operation:
        marks.append(state.operation)
    if state.sandbox_operation:
        marks.append(f"{state.sandbox_operation} in the sandbox")
    if state.changes.dirty:
        marks.append("dirty")
    if row.is_open:
        marks.append(f"{row.work.ahead} ahead")
    if row.pushed and row.pushed.behind and not row.pushed.is_rewritten and row.is_open:
        marks.append(f"{row.pushed.behind} to pull")
    if row.stale:
        marks.append("not installed")
    if state.member.reference:
        marks.append("ref")
    if pull := (overview.pulls or {}).get(state.name):
        marks.append(pull_words(pull))
    return marks


def _members(overview: SetOverview) -> str:
    names_clean_ones = len(overview.members) <= _MOST_CLEAN_MEMBERS or not sys.stdout.isatty()
    shown = []
    for row in overview.members:
        if marks := _marks(overview, row):
            shown.append(f"{row.member.name} ({', '.join(marks)})")
        elif names_clean_ones:
            shown.append(row.member.name)
    if left_out := len(overview.members) - len(shown):
        shown.append(f"{left_out} clean")
    return ", ".join(shown)


def _facts(listed: ListedSet) -> str:
    overview, record = listed.overview, listed.overview.record
    branches = {row.state.branch for row in overview.members if row.state.branch} - {record.name}
    facts = [agent_words(agent) for agent in overview.agents]
    if listed.incomplete:
        facts.append("incomplete")
    if listed.unnamed:
        facts.append("unnamed")
    elif branches:
        facts.append(f"on {text.listing(sorted(branches))}")
    if record.parent:
        facts.append(f"stacked on {record.parent}")
    if record.discovered:
        facts.append("discovered")
    if sandbox_state.kind(record) is not Sandbox.NONE:
        facts.append("sandboxed")
    if record.team:
        facts.append(f"team {record.team}")
    return ", ".join(facts)
