"""git poly rename"""

import argparse

from gitpolytree.cli import flags
from gitpolytree.cli.console import Console
from gitpolytree.cli.render.columns import Cell, Style, Styled
from gitpolytree.ops import rename
from gitpolytree.sets.context import Context


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("new", metavar="NEW", help="the branch's new name")
    flags.add_set_option(parser)
    flags.add_no_fetch(parser)


def run(args: argparse.Namespace, ctx: Context, console: Console) -> None:
    request = rename.RenameRequest(args.set, args.new, fetch=args.fetch, dry_run=args.dry_run)
    result = rename.run(ctx, request)

    verb = "would rename" if args.dry_run else "renamed"
    rows: list[list[Cell]] = []
    for name, old in result.old_branches.items():
        outcome = "has that name" if old == args.new else f"{verb} {old} to {args.new}"
        rows.append([Styled(name, Style.BOLD), outcome])
    console.report(rename.as_json(result), console.columns(rows, "  "))
