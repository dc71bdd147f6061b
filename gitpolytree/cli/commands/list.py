import argparse
import gc
import sys
import time
from typing import TYPE_CHECKING

from gitpolytree import text
from gitpolytree.cli.console import Console
from gitpolytree.cli.layout import Cell, Styled
from gitpolytree.errors import combine
from gitpolytree.ops.context import Context

if TYPE_CHECKING:
    from gitpolytree.ops.listing import MemberLine, SetLine

_MOST_QUIET_MEMBERS = 8


def arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--team", metavar="TEAM", help="only this team's sets")
    parser.add_argument("--watch", action="store_true", help="keep the list live, until Ctrl-C")


def run(args: argparse.Namespace, ctx: Context, console: Console) -> None:
    from gitpolytree.ops.listing import list_sets

    if args.watch and not args.json:
        _watch(ctx, console, args.team)
    lines, problems = list_sets(ctx, args.team)
    if args.json:
        from gitpolytree import schema

        console.answer(schema.listed(lines))
    else:
        console.long_answer(ctx.config.cwd, {}, _render(console, lines))
    if problems:
        raise combine(problems)
    if not lines and not args.json:
        console.note("There are no sets yet. Make one: git poly new NAME")


def _member(line: "MemberLine") -> tuple[str, bool]:
    """Its words, and whether there is anything to say about it."""
    seen = line.glance
    marks = [seen.health] if seen.health not in ("ok", "incomplete") else []
    marks += [seen.operation] if seen.operation else []
    marks += ["dirty"] if seen.changes.dirty else []
    marks += [f"{line.ahead} ahead"] if line.ahead else []
    marks += ["stale"] if line.stale else []
    marks += ["ref"] if line.member.reference else []
    return line.member.name + (f" ({', '.join(marks)})" if marks else ""), bool(marks)


def _render(console: Console, lines: "list[SetLine]") -> list[str]:
    rows: list[list[Cell]] = []
    for line in lines:
        record, members = line.record, [_member(member) for member in line.members]
        shown = [
            words
            for words, notable in members
            if notable or len(members) <= _MOST_QUIET_MEMBERS or not sys.stdout.isatty()
        ]
        shown += [f"{len(members) - len(shown)} clean"] if len(shown) < len(members) else []
        branches = sorted(
            {m.glance.branch for m in line.members if m.glance.branch} - {record.name}
        )
        facts = ["incomplete"] if line.incomplete else []
        facts += (
            ["unnamed"] if line.unnamed else [f"on {text.listing(branches)}"] if branches else []
        )
        facts += ["discovered"] if record.discovered else []
        facts += [f"team {record.team}"] if record.team else []
        facts += [f"{agent} running" for agent in line.agents]
        age = Styled(text.age(time.time() - line.used), "dim")
        rows.append(
            [Styled(record.name, "bold"), ", ".join(shown), age, Styled(", ".join(facts), "yellow")]
        )
    return console.columns(rows)


def _watch(ctx: Context, console: Console, team: str | None) -> None:
    from gitpolytree.ops.listing import list_sets

    gc.enable()
    last = None
    while True:
        started = time.monotonic()
        lines, problems = list_sets(ctx, team, polling=True)
        frame = [*_render(console, lines), *(problem.message for problem in problems)] or [
            "There are no sets."
        ]
        if frame != last:
            console.answer(
                {}, [f"\x1b[H\x1b[J{frame[0]}", *frame[1:]] if sys.stdout.isatty() else [*frame, ""]
            )
            sys.stdout.flush()
        last = frame
        time.sleep(max(1, 4 * (time.monotonic() - started)))
