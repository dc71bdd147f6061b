import argparse
import sys

from gitpolytree.cli import parsing
from gitpolytree.cli.console import Console
from gitpolytree.errors import UsageError
from gitpolytree.ops.context import Context


def arguments(parser: argparse.ArgumentParser) -> None:
    parsing.add_set(parser)
    which = parser.add_mutually_exclusive_group()
    which.add_argument(
        "-r",
        "--repo",
        action="append",
        default=[],
        metavar="MEMBER",
        help="only this member; repeats",
    )
    which.add_argument("--root", action="store_true", help="the set's own folder instead")
    parser.add_argument("-z", dest="nul", action="store_true", help="end each path with NUL")


def run(args: argparse.Namespace, ctx: Context, console: Console) -> None:
    from gitpolytree.ops import lookup

    record = lookup.find(ctx, args.set)
    lookup.require_complete(ctx, record)
    if args.root and record.discovered:
        raise UsageError(
            f"'{record.name}' was not made by git poly, so it has no folder", "leave out --root"
        )
    members = [lookup.member_named(record, word) for word in args.repo]
    members = members or sorted(record.members, key=lambda member: member.name != record.host)
    if args.json:
        from gitpolytree import schema

        console.answer(schema.one(record._replace(members=(*members,))))
    else:
        paths = [record.path] if args.root else [member.path for member in members]
        sys.stdout.write("".join(path + ("\0" if args.nul else "\n") for path in paths))
