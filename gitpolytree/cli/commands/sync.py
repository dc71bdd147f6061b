"""git poly sync"""

import argparse

from gitpolytree.cli import flags
from gitpolytree.cli.console import Console
from gitpolytree.cli.render import moves
from gitpolytree.cli.render.columns import Cell, Style, Styled
from gitpolytree.ops import sync
from gitpolytree.ops.sync import SyncedSets, SyncStep
from gitpolytree.sets.context import Context


def add_arguments(parser: argparse.ArgumentParser) -> None:
    flags.add_set(parser)
    flags.add_members(parser)
    many = parser.add_mutually_exclusive_group()
    many.add_argument(
        "--all", action="store_true", help="sync each set that is clean and has no agent at work"
    )
    many.add_argument("--team", metavar="TEAM", help="the same, for this team's sets")
    parser.add_argument(
        "--merge", action="store_true", help="merge the bases in, instead of rebasing"
    )
    parser.add_argument("--onto", metavar="REF", help="make this the base, and move there")
    step = parser.add_mutually_exclusive_group()
    step.add_argument(
        "--continue",
        dest="step",
        action="store_const",
        const=SyncStep.CONTINUE,
        help="go on after resolving conflicts",
    )
    step.add_argument(
        "--abort",
        dest="step",
        action="store_const",
        const=SyncStep.ABORT,
        help="return every member to where it was",
    )
    flags.add_no_fetch(parser)


def run(args: argparse.Namespace, ctx: Context, console: Console) -> None:
    request = sync.SyncRequest(
        args.set,
        args.step or SyncStep.START,
        repos=args.repo,
        merge=args.merge,
        onto=args.onto,
        fetch=args.fetch,
        dry_run=args.dry_run,
    )
    if args.all or args.team:
        _report_many(console, sync.run_on_many(ctx, request, args.team), dry_run=args.dry_run)
        return

    result = sync.run(ctx, request)
    if request.step is not SyncStep.ABORT:
        moves.report(console, result, dry_run=args.dry_run)
        return

    rows: list[list[Cell]] = []
    for move in result.moves:
        outcome = f"back at {(move.after or move.before)[:7]}"
        rows.append([Styled(move.name, Style.BOLD), Styled(outcome, Style.GREEN)])
    console.report(sync.as_json(result), console.columns(rows, "  "))


def _report_many(console: Console, result: SyncedSets, *, dry_run: bool) -> None:
    lines = []
    for synced in result.synced:
        lines += [synced.record.name, *moves.lines(console, synced, dry_run=dry_run)]
    lines += [f"{each.record.name} is left alone: {each.reason}" for each in result.left_alone]
    console.report(sync.many_as_json(result), lines or ["There are no sets."])
    if result.failure:
        raise result.failure
