"""git poly config"""

import argparse

from gitpolytree import files
from gitpolytree.cli.console import Console
from gitpolytree.cli.render.columns import Cell, Style, Styled
from gitpolytree.ops import config
from gitpolytree.sets.context import Context


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "--export", action="store_true", help="print the set-up as a file that a team can share"
    )


def run(args: argparse.Namespace, ctx: Context, console: Console) -> None:
    if args.export:
        exported = config.export(ctx)
        console.answer({"export": exported}, [exported.removesuffix("\n")])
        return

    result = config.run(ctx)
    rows: list[list[Cell]] = []
    for each in result:
        origin = Styled(files.shorten(each.origin), Style.DIM)
        rows.append([Styled(each.key, Style.BOLD), files.shorten(each.value), origin])
    console.long_answer(ctx.config.cwd, config.as_json(result), console.columns(rows))
