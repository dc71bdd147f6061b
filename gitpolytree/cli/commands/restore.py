import argparse
import time

from gitpolytree import files, text
from gitpolytree.cli.console import Console
from gitpolytree.cli.layout import Cell, Styled
from gitpolytree.ops.context import Context


def arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "removed",
        nargs="?",
        metavar="REMOVED",
        help="a set's name, or an id from --list; by default, the latest",
    )
    parser.add_argument("--list", action="store_true", help="show the trash")


def run(args: argparse.Namespace, ctx: Context, console: Console) -> None:
    from gitpolytree import schema
    from gitpolytree.ops import restore

    rows: list[list[Cell]]
    if args.list:
        found = restore.in_trash(ctx)
        rows = [
            [
                Styled(entry.record.name, "bold"),
                ("" if entry.whole else "only ")
                + text.listing(item.name for item in entry.items)
                + (", half made" if entry.half_made else ""),
                Styled(text.age(time.time() - entry.removed), "dim"),
                Styled(entry.id, "dim"),
            ]
            for entry in found
        ]
        console.long_answer(
            ctx.config.cwd,
            {"sets": [schema.trashed(entry) for entry in found]},
            console.columns(rows),
        )
        if not found:
            console.note("The trash is empty.")
        return
    record, names = restore.restore(ctx, args.removed, args.dry_run)
    verb = Styled("would return to" if args.dry_run else "restored to", "green")
    rows = [
        [Styled(m.name, "bold"), verb, files.shorten(m.path)]
        for m in record.members
        if m.name in names
    ]
    console.report(schema.one(record, {name: {} for name in names}), console.columns(rows, "  "))
