"""`git poly restore`."""

import argparse
import time

from gitpolytree import files, text
from gitpolytree.cli.console import Console
from gitpolytree.cli.render.columns import Cell, Style, Styled
from gitpolytree.ops import restore
from gitpolytree.sets.context import Context
from gitpolytree.sets.trash.entry_types import Phase, TrashEntry


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "removed",
        nargs="?",
        metavar="REMOVED",
        help="a set's name, or an id from --list; by default, the latest",
    )
    parser.add_argument("--list", action="store_true", help="show the trash")


def run(args: argparse.Namespace, ctx: Context, console: Console) -> None:
    request = restore.RestoreRequest(args.removed, list_only=args.list, dry_run=args.dry_run)
    result = restore.run(ctx, request)

    if isinstance(result, restore.Listed):
        lines = console.columns([_entry_row(entry) for entry in result.entries])
        console.long_answer(ctx.config.cwd, restore.as_json(result), lines)
        if not result.entries:
            console.note("The trash is empty.")
        return

    verb = Styled("would return to" if args.dry_run else "restored to", Style.GREEN)
    rows: list[list[Cell]] = []
    for name, path in result.places.items():
        rows.append([Styled(name, Style.BOLD), verb, files.shorten(path)])
    console.report(restore.as_json(result), console.columns(rows, "  "))


def _entry_row(entry: TrashEntry) -> list[Cell]:
    holds = text.listing(item.name for item in entry.items)
    if not entry.whole:
        holds = f"only {holds}"
    if entry.half_made:
        holds += ", half made"
    if entry.phase is Phase.DELETING:
        holds += ", partly deleted"
    age = text.age(time.time() - entry.removed)
    return [
        Styled(entry.record.name, Style.BOLD),
        holds,
        Styled(age, Style.DIM),
        Styled(entry.id, Style.DIM),
    ]
