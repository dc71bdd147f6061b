"""git poly stop"""

import argparse

from gitpolytree import text
from gitpolytree.cli import flags
from gitpolytree.cli.console import Console
from gitpolytree.ops import stop
from gitpolytree.ops.stop import Stopped, StopRequest
from gitpolytree.sets.context import Context


def add_arguments(parser: argparse.ArgumentParser) -> None:
    flags.add_set(parser)
    parser.add_argument("--team", metavar="TEAM", help="stop each of a team's sets")


def run(args: argparse.Namespace, ctx: Context, console: Console) -> None:
    result = stop.run(ctx, StopRequest(args.set, args.team, dry_run=args.dry_run))
    rows = [[each.record.name, _summary(each, dry_run=args.dry_run)] for each in result.sets]
    console.report(stop.as_json(result), console.columns(rows))
    if result.failure:
        raise result.failure


def _summary(stopped: Stopped, *, dry_run: bool) -> str:
    things = [*stopped.agents, *(f"the server of {name}" for name in stopped.servers)]
    if stopped.containers:
        things.append(text.count(len(stopped.containers), "container"))
    if not things:
        return "failed" if stopped.errors else "nothing is running"
    return f"{'would stop' if dry_run else 'stopped'} {text.listing(things, 20)}"
