import argparse

from gitpolytree import files
from gitpolytree.cli.console import Console
from gitpolytree.cli.layout import Cell, Styled
from gitpolytree.ops.context import Context


def arguments(parser: argparse.ArgumentParser) -> None:
    """It has only the options that every command has."""


def run(args: argparse.Namespace, ctx: Context, console: Console) -> None:
    from gitpolytree.ops.configuration import resolved

    values = resolved(ctx)
    rows: list[list[Cell]] = [
        [Styled(v.key, "bold"), files.shorten(v.value), Styled(files.shorten(v.origin), "dim")]
        for v in values
    ]
    console.long_answer(
        ctx.config.cwd, {"config": [value._asdict() for value in values]}, console.columns(rows)
    )
