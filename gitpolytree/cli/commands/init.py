import argparse

from gitpolytree import files
from gitpolytree.cli.console import Console
from gitpolytree.cli.layout import Cell, Styled
from gitpolytree.errors import UsageError
from gitpolytree.ops.context import Context


def arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("folders", nargs="*", metavar="DIR", help="where to look; by default, here")
    parser.add_argument(
        "--from-polytree", action="store_true", help="import polytree's config.toml instead"
    )
    parser.add_argument(
        "--file", metavar="FILE", help="write to this file, not the global git config"
    )


def run(args: argparse.Namespace, ctx: Context, console: Console) -> None:
    from gitpolytree.ops import init

    if args.from_polytree and args.folders:
        raise UsageError("--from-polytree takes no folders", "run `git poly init DIR` afterwards")
    changes = (
        init.from_polytree(ctx) if args.from_polytree else init.from_folders(ctx, args.folders)
    )
    if not args.dry_run:
        init.write(ctx, changes, args.file)
    rows: list[list[Cell]] = [
        [Styled(change.key, "bold"), files.shorten(change.value)] for change in changes
    ]
    console.report(
        {"config": [{"key": c.key, "value": c.value} for c in changes]}, console.columns(rows, "  ")
    )
    if not changes:
        console.note("All of that is in git config already.")
    elif not args.dry_run:
        console.note(f"Written to {args.file or 'your global git config'}. Next: git poly new NAME")
