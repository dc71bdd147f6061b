"""git poly list"""

import argparse
import gc
import sys
import time
from typing import NoReturn

from gitpolytree import text
from gitpolytree.cli.console import Console
from gitpolytree.cli.render.columns import Cell, Style, Styled
from gitpolytree.errors import UsageError
from gitpolytree.ops import list as list_sets
from gitpolytree.ops.list import ListedMember, ListedSet, ListRequest
from gitpolytree.sets.context import Context
from gitpolytree.sets.model import Health

_MOST_CLEAN_MEMBERS = 8  # in a larger set, a terminal only gets their number
_CLEAR_SCREEN = "\x1b[H\x1b[J"


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--team", metavar="TEAM", help="only this team's sets")
    parser.add_argument("--watch", action="store_true", help="keep the list live, until Ctrl-C")


def run(args: argparse.Namespace, ctx: Context, console: Console) -> None:
    if args.watch and args.json:
        raise UsageError("--watch has no effect with --json", "run the command again instead")
    if args.watch:
        _watch(ctx, console, ListRequest(args.team, polling=True))

    result = list_sets.run(ctx, ListRequest(args.team))
    if args.json:
        console.answer(list_sets.as_json(result))
    else:
        console.long_answer(ctx.config.cwd, {}, _lines(console, result.sets))
    if result.failure:
        raise result.failure
    if not result.sets and not args.json:
        console.note("There are no sets yet. Make one: git poly new NAME")


def _lines(console: Console, sets: list[ListedSet]) -> list[str]:
    rows: list[list[Cell]] = []
    for listed in sets:
        name = Styled(listed.record.name, Style.BOLD)
        age = Styled(text.age(time.time() - listed.used), Style.DIM)
        rows.append([name, _members(listed), age, Styled(_facts(listed), Style.YELLOW)])
    return console.columns(rows)


def _marks(listed: ListedMember) -> list[str]:
    state = listed.state
    marks: list[str] = []
    if state.health in (Health.MISSING, Health.BROKEN):
        marks.append(state.health)
    if state.operation:
        marks.append(state.operation)
    if state.changes.dirty:
        marks.append("dirty")
    if listed.ahead:
        marks.append(f"{listed.ahead} ahead")
    if listed.stale:
        marks.append("stale")
    if state.member.reference:
        marks.append("ref")
    return marks


def _members(listed: ListedSet) -> str:
    names_clean_ones = len(listed.members) <= _MOST_CLEAN_MEMBERS or not sys.stdout.isatty()
    shown = []
    for member in listed.members:
        if marks := _marks(member):
            shown.append(f"{member.state.name} ({', '.join(marks)})")
        elif names_clean_ones:
            shown.append(member.state.name)
    if left_out := len(listed.members) - len(shown):
        shown.append(f"{left_out} clean")
    return ", ".join(shown)


def _facts(listed: ListedSet) -> str:
    record = listed.record
    branches = {each.state.branch for each in listed.members if each.state.branch} - {record.name}
    facts = []
    if listed.incomplete:
        facts.append("incomplete")
    if listed.unnamed:
        facts.append("unnamed")
    elif branches:
        facts.append(f"on {text.listing(sorted(branches))}")
    if record.discovered:
        facts.append("discovered")
    if record.team:
        facts.append(f"team {record.team}")
    facts += [f"{agent} running" for agent in listed.agents]
    return ", ".join(facts)


def _watch(ctx: Context, console: Console, request: ListRequest) -> NoReturn:
    gc.enable()
    shown = None
    while True:
        started = time.monotonic()
        result = list_sets.run(ctx, request)
        lines = _lines(console, result.sets)
        if result.failure:
            lines.append(result.failure.message)
        frame = "\n".join(lines) or "There are no sets."
        if frame != shown:
            console.answer({}, [_CLEAR_SCREEN + frame] if sys.stdout.isatty() else [frame, ""])
            sys.stdout.flush()
        shown = frame
        # Rest for longer than a look takes, so that many sets do not keep the machine busy.
        time.sleep(max(1, 4 * (time.monotonic() - started)))
