"""git poly paths"""

import argparse
import sys

from gitpolytree.cli import flags
from gitpolytree.cli.console import Console
from gitpolytree.ops import paths
from gitpolytree.sets.context import Context


def add_arguments(parser: argparse.ArgumentParser) -> None:
    flags.add_set(parser)
    flags.add_members(parser)
    parser.add_argument("--root", action="store_true", help="the set's own folder instead")
    parser.add_argument("-z", dest="nul", action="store_true", help="end each path with NUL")


def run(args: argparse.Namespace, ctx: Context, console: Console) -> None:
    result = paths.run(ctx, paths.PathsRequest(args.set, args.repo, root=args.root))
    if console.json:
        console.answer(paths.as_json(result))
        return
    ending = "\0" if args.nul else "\n"
    sys.stdout.writelines(path + ending for path in result.paths)
