"""git poly open"""

import argparse

from gitpolytree.cli import flags
from gitpolytree.cli.console import Console
from gitpolytree.ops import open as open_set
from gitpolytree.ops.open import OpenRequest
from gitpolytree.sets.context import Context


def add_arguments(parser: argparse.ArgumentParser) -> None:
    flags.add_set(parser)


def run(args: argparse.Namespace, ctx: Context, console: Console) -> int:
    result = open_set.run(ctx, OpenRequest(args.set, launch=not args.json))
    console.answer(open_set.as_json(result))
    return result.code
