"""Choosing sets and repos on a terminal."""

import os
import sys
from collections.abc import Sequence
from typing import Any, TypeVar

from gitpolytree import parallel, process, text
from gitpolytree.cli import layout
from gitpolytree.cli.console import Console
from gitpolytree.errors import InterruptError, NotFoundError, PolyError
from gitpolytree.model import Member, Record, Repo
from gitpolytree.ops import lookup
from gitpolytree.ops.context import Context

T = TypeVar("T")
_MOST_UNASKED = 5
_FORGE_SECONDS = 1.5
_MOST_FORGE_CALLS = 8


def _ask(question: str, titles: Sequence[str], values: Sequence[T], several: bool) -> list[T]:
    import questionary
    from prompt_toolkit.output import create_output

    choices = [questionary.Choice(title, number) for number, title in enumerate(titles)]
    output = create_output(sys.stderr)
    prompt: Any
    if several:
        prompt = questionary.checkbox(
            question, choices, instruction="(space marks, enter confirms)", output=output
        )
    else:
        prompt = questionary.select(
            question, choices, instruction="(arrows move, enter chooses)", output=output
        )
    answer = prompt.unsafe_ask()
    if answer is None or answer == []:
        raise InterruptError("nothing was chosen")
    return [values[number] for number in (answer if several else [answer])]


def repos(console: Console, found: list[Repo]) -> list[Repo]:
    if len(found) <= _MOST_UNASKED or not console.interactive:
        return found
    return _ask("Which repos?", [layout.visible(repo.name) for repo in found], found, several=True)


def _badge(ctx: Context, record: Record) -> str:
    from gitpolytree.ops import remove

    try:
        lookup.require_complete(ctx, record)
        record = lookup.up_to_date(ctx, record)
        removal = remove.plan(ctx, record, record.members)
    except PolyError:
        return "incomplete"
    if removal.risks:
        return f"has work: {removal.risks[0].partition(' (')[0]}"
    states = {found.progress.state for found in removal.checked}
    if "open" in states:
        return (
            f"safe: {text.count(sum(a.progress.ahead for a in removal.checked), 'commit')} not "
            "merged"
        )
    return "safe: merged" if "merged" in states else "safe: untouched"


def _pulls(ctx: Context, records: Sequence[Record]) -> list[str]:
    """Whatever the forges say at once, about the most recent sets that were pushed."""
    from gitpolytree.git import refs
    from gitpolytree.git.layout import current_branch, health
    from gitpolytree.ops import fetching, pull_requests

    def pushed(record: Record) -> list[tuple[Record, Member]]:
        members = (m for m in record.writable if health(m.path) == "ok")
        tracked = ((m, fetching.tracking_ref(m, current_branch(m.path))) for m in members)
        return [
            (record, m)
            for m, ref in tracked
            if m.push_branch or (ref and refs.commit_of(m.source, ref))
        ]

    if not (process.which("gh") or process.which("glab")):
        return [""] * len(records)
    asked = [pair for record in records[:_MOST_FORGE_CALLS] for pair in pushed(record)][
        :_MOST_FORGE_CALLS
    ]
    answers = parallel.run_all(
        lambda pair: pull_requests.states(ctx, [pair[1]], timeout=_FORGE_SECONDS)[0],
        asked,
        _MOST_FORGE_CALLS,
    )
    found = [
        (record, pull)
        for (record, _), answer in zip(asked, answers, strict=True)
        for pull in answer.values()
    ]
    return [
        ", ".join(f"#{pull.number} {pull.state}" for of, pull in found if of == record)
        for record in records
    ]


def sets(ctx: Context, console: Console, question: str, several: bool) -> list[Record]:
    """The set that we are in; outside any, the user's choice."""
    if not console.interactive or lookup.current(ctx):
        return [lookup.find(ctx, None)]
    from gitpolytree.ops.listing import every_set
    from gitpolytree.sets.store import last_used

    records = sorted(every_set(ctx)[0], key=last_used, reverse=True)
    if not records:
        raise NotFoundError("there are no sets yet", "make one: git poly new NAME")
    with console.step("sets", "checking for work"):
        badges = [_badge(ctx, record) for record in records]
    rows = zip((record.name for record in records), badges, _pulls(ctx, records), strict=True)
    room = (os.get_terminal_size(2).columns or 80) - 6
    titles = [layout.shortened(title, room) for title in layout.columns([*rows])]
    return _ask(question, titles, records, several)
