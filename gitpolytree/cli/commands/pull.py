"""git poly pull"""

import argparse

from gitpolytree.cli import flags
from gitpolytree.cli.console import Console
from gitpolytree.cli.render import moves
from gitpolytree.ops import pull
from gitpolytree.sets.context import Context


def add_arguments(parser: argparse.ArgumentParser) -> None:
    flags.add_set(parser)
    flags.add_members(parser)
    flags.add_no_fetch(parser)


def run(args: argparse.Namespace, ctx: Context, console: Console) -> None:
    request = pull.PullBranchRequest(args.set, args.repo, fetch=args.fetch, dry_run=args.dry_run)
    moves.report(console, pull.run(ctx, request), dry_run=args.dry_run)
