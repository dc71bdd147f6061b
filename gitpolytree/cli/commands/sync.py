import argparse
from typing import TYPE_CHECKING

from gitpolytree.cli import parsing
from gitpolytree.cli.console import Console
from gitpolytree.cli.layout import Styled
from gitpolytree.errors import UsageError
from gitpolytree.ops.context import Context

if TYPE_CHECKING:
    from gitpolytree.ops.sync import Move, Synced


def arguments(parser: argparse.ArgumentParser) -> None:
    parsing.add_set(parser)
    step = parser.add_mutually_exclusive_group()
    step.add_argument(
        "--merge", action="store_true", help="merge the bases in, instead of rebasing"
    )
    step.add_argument(
        "--continue", dest="resume", action="store_true", help="go on after resolving conflicts"
    )
    step.add_argument("--abort", action="store_true", help="return every member to where it was")
    parsing.add_no_fetch(parser)


def run(args: argparse.Namespace, ctx: Context, console: Console) -> None:
    from gitpolytree import schema
    from gitpolytree.ops import sync

    if args.dry_run and (args.resume or args.abort):
        raise UsageError(
            "--dry-run is for starting a sync", "`git poly status` shows one that is in progress"
        )
    if args.abort:
        result = sync.abort(ctx, args.set)
    elif args.resume:
        result = sync.resume(ctx, args.set)
    else:
        result = sync.sync(ctx, args.set, args.merge, args.fetch, args.dry_run)
    rows = [[Styled(move.name, "bold"), _outcome(args, result, move)] for move in result.moves]
    console.report(schema.synced(result), console.columns(rows, "  "))
    if result.failure:
        raise result.failure


def _outcome(args: argparse.Namespace, result: "Synced", move: "Move") -> Styled:
    from gitpolytree.git.refs import short

    member = result.record.member(move.name)
    base = short(member.base) if member else ""
    if args.abort:
        return Styled(f"back at {move.before[:7]}", "green")
    if not move.needed:
        return Styled(
            f"up to date with {base}" if move.how == "current" else f"already merged into {base}",
            "dim",
        )
    planned, done = {
        "rebase": ("rebase on", "rebased on"),
        "merge": ("merge", "merged"),
        "checkout": ("move to", "moved to"),
    }[move.how]
    if args.dry_run or move.after:
        return Styled(
            f"{f'would {planned}' if args.dry_run else done} {base} {move.onto[:7]}", "green"
        )
    return Styled("conflict" if move.name in result.conflicts else "failed", "red")
