import argparse

from gitpolytree.cli import launching, parsing
from gitpolytree.cli.console import Console
from gitpolytree.errors import UsageError
from gitpolytree.ops.context import Context


def arguments(parser: argparse.ArgumentParser) -> None:
    parsing.add_set(parser)
    parser.add_argument(
        "--team", metavar="TEAM", help="start each of a team's sets in its own window"
    )
    launching.add_flags(parser)


def run(args: argparse.Namespace, ctx: Context, console: Console) -> int:
    from gitpolytree.ops import launch, link, lookup

    options = launching.options_from(args)
    if args.team:
        return _team(args, ctx, console)
    if args.set is None:
        from gitpolytree.cli import pickers

        record = pickers.sets(ctx, console, "Launch on which set?", several=False)[0]
    else:
        record = lookup.find(ctx, args.set)
    lookup.require_complete(ctx, record)
    if args.json:
        from gitpolytree import schema

        console.answer(schema.one(record))
    if args.print or args.json:
        launching.show(ctx, console, record, options)
        return 0
    launch.check(ctx, record, options)
    launch.host_of(record, options.host)
    return launching.start(
        ctx, console, link.refresh(ctx, record, options) if args.setup else record, options
    )


def _team(args: argparse.Namespace, ctx: Context, console: Console) -> int:
    from gitpolytree import schema
    from gitpolytree.ops import link, lookup

    if args.set:
        raise UsageError("--team and a set's name exclude each other", "give one of them")
    records, options = lookup.team(ctx, args.team), launching.options_from(args)
    console.answer({"sets": [schema.describe(record) for record in records]})
    if not args.json:
        if args.print:
            for record in records:
                launching.show(ctx, console, record, options)
        else:
            link.start_team(ctx, records, options, args.setup)
    return 0
