import argparse

from gitpolytree.cli import parsing
from gitpolytree.cli.console import Console
from gitpolytree.cli.layout import Cell, Styled
from gitpolytree.ops.context import Context


def arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("new", metavar="NEW", help="the branch's new name")
    parsing.add_set(parser, flag=True)
    parsing.add_no_fetch(parser)


def run(args: argparse.Namespace, ctx: Context, console: Console) -> None:
    from gitpolytree import schema
    from gitpolytree.ops.rename import rename

    record, old = rename(ctx, args.set, args.new, args.fetch, args.dry_run)
    verb = "would rename" if args.dry_run else "renamed"
    rows: list[list[Cell]] = [
        [
            Styled(name, "bold"),
            f"{verb} {was} to {args.new}" if was != args.new else "has that name",
        ]
        for name, was in old.items()
    ]
    console.report(
        schema.one(record, {name: {"was": was} for name, was in old.items()}),
        console.columns(rows, "  "),
    )
