"""Choosing sets and repos on a terminal."""

from __future__ import annotations

import os
import shutil
import sys
import time
from collections.abc import Sequence
from typing import NamedTuple, TypeVar

from gitpolytree import parallel, text
from gitpolytree.access import reading
from gitpolytree.cli.console import Console
from gitpolytree.cli.render.columns import columns, shortened, visible
from gitpolytree.config.repos import Repo
from gitpolytree.errors import InterruptError, NotFoundError, PolyError
from gitpolytree.forges import base as forges
from gitpolytree.forges import pull_requests, remotes
from gitpolytree.git import refs
from gitpolytree.history import own_work_types
from gitpolytree.removal import plan
from gitpolytree.sets import lookup, member_state
from gitpolytree.sets.context import Context
from gitpolytree.sets.model import Health, Member, Record
from gitpolytree.sets.store import last_used

Choice = TypeVar("Choice")

_MOST_REPOS_UNASKED = 5
_POINTER_WIDTH = 6  # what questionary draws in front of each title
_FORGE_SECONDS = 1.5
_MOST_FORGE_CALLS = 8


class PushedMember(NamedTuple):
    set_name: str
    member: Member


def pick_repos(console: Console, found: list[Repo]) -> list[Repo]:
    """All of them if they are few, or if there is nobody to ask."""
    if len(found) <= _MOST_REPOS_UNASKED or not console.interactive:
        return found
    return _ask("Which repos?", [visible(repo.name) for repo in found], found, several=True)


def pick_set_to_enter(ctx: Context, console: Console) -> Record:
    """The set that the user stands in. Outside any, they choose by what each is about."""
    if not console.interactive or lookup.current(ctx):
        return lookup.find(ctx, None)
    records = _most_recent_first(ctx)
    rows = []
    for record in records:
        age = text.age(time.time() - last_used(record))
        members = text.listing((member.name for member in record.members), 3)
        rows.append([record.name, age, members, " ".join((record.prompt or "").split())])
    return _ask("Start an agent in which set?", _titles(rows), records, several=False)[0]


def _most_recent_first(ctx: Context) -> list[Record]:
    records = sorted(lookup.every_set(ctx).records, key=last_used, reverse=True)
    if not records:
        raise NotFoundError("there are no sets yet", "make one: git poly new NAME")
    return records


def _titles(rows: Sequence[Sequence[str]]) -> list[str]:
    room = (os.get_terminal_size(2).columns or 80) - _POINTER_WIDTH
    return [shortened(line, room) for line in columns(rows)]


def pick_sets(ctx: Context, console: Console, question: str, *, several: bool) -> list[Record]:
    """The set that the user stands in. Outside any, they choose by what removing would lose."""
    if not console.interactive or lookup.current(ctx):
        return [lookup.find(ctx, None)]
    records = _most_recent_first(ctx)
    pulls = _pull_requests(ctx, records)
    rows = []
    with console.step("sets", "checking for work"):
        for record in records:
            rows.append([record.name, _safety(ctx, record), ", ".join(pulls.get(record.name, []))])
    return _ask(question, _titles(rows), records, several=several)


def _ask(
    question: str, titles: Sequence[str], values: Sequence[Choice], *, several: bool
) -> list[Choice]:
    import questionary  # noqa: PLC0415
    from prompt_toolkit.output import create_output  # noqa: PLC0415

    choices = [questionary.Choice(title, number) for number, title in enumerate(titles)]
    output = create_output(sys.stderr)
    if several:
        how = "(space marks, enter confirms)"
        marked = questionary.checkbox(question, choices, instruction=how, output=output)
        numbers = marked.unsafe_ask()
    else:
        how = "(arrows move, enter chooses)"
        chosen = questionary.select(question, choices, instruction=how, output=output)
        numbers = [chosen.unsafe_ask()]
    if not numbers:
        raise InterruptError("nothing was chosen")
    return [values[number] for number in numbers]


def _safety(ctx: Context, record: Record) -> str:
    """In a few words, whether removing the set would lose anything."""
    try:
        lookup.require_complete(ctx, record)
        record = reading.up_to_date(ctx, record)
        removal = plan.plan(ctx, record, record.members)
    except PolyError:
        return "incomplete"
    if removal.risks:
        without_file_names = removal.risks[0].partition(" (")[0]
        return f"has work: {without_file_names}"

    progress = {found.progress for found in removal.checked}
    if own_work_types.Progress.OPEN in progress:
        commits = sum(found.ahead for found in removal.checked)
        return f"safe: {text.count(commits, 'commit')} not merged"
    return "safe: merged" if own_work_types.Progress.MERGED in progress else "safe: untouched"


def _pull_requests(ctx: Context, records: Sequence[Record]) -> dict[str, list[str]]:
    """By set, whatever the forges say at once about the most recent sets that were pushed."""
    if not any(shutil.which(forge.program) for forge in remotes.FORGES.values()):
        return {}

    pushed = []
    for record in records[:_MOST_FORGE_CALLS]:
        for member in member_state.follow_renames(record).writable:
            if _was_pushed(member):
                pushed.append(PushedMember(record.name, member))
    asked = pushed[:_MOST_FORGE_CALLS]

    def look_up(each: PushedMember) -> forges.Pull | None:
        found = pull_requests.look_up(ctx, [each.member], timeout=_FORGE_SECONDS)
        return found.done.get(each.member.name)

    labels: dict[str, list[str]] = {}
    for each, pull in zip(asked, parallel.run_all(look_up, asked, len(asked)), strict=True):
        if pull:
            labels.setdefault(each.set_name, []).append(f"#{pull.number} {pull.state}")
    return labels


def _was_pushed(member: Member) -> bool:
    if member.health() is not Health.OK:
        return False
    if member.push_branch:
        return True
    return bool(member.tracking_ref and refs.commit_of(member.clone_git, member.tracking_ref))
