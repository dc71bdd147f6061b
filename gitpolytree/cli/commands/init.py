"""git poly init"""

import argparse

from gitpolytree import files
from gitpolytree.cli.console import Console
from gitpolytree.cli.render.columns import Cell, Style, Styled
from gitpolytree.ops import init
from gitpolytree.sets.context import Context


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("folders", nargs="*", metavar="DIR", help="where to look; by default, here")
    parser.add_argument(
        "--from-polytree", action="store_true", help="import polytree's config.toml instead"
    )
    parser.add_argument(
        "--file", metavar="FILE", help="write to this file, not the global git config"
    )


def run(args: argparse.Namespace, ctx: Context, console: Console) -> None:
    request = init.InitRequest(
        args.folders, from_polytree=args.from_polytree, file=args.file, dry_run=args.dry_run
    )
    changes = init.run(ctx, request)

    rows: list[list[Cell]] = [
        [Styled(change.key, Style.BOLD), files.shorten(change.value)] for change in changes
    ]
    console.report(init.as_json(changes), console.columns(rows, "  "))
    if not changes:
        console.note("All of that is in git config already.")
    elif not args.dry_run:
        console.note(f"Written to {args.file or 'your global git config'}. Next: git poly new NAME")
