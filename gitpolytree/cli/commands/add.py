"""git poly add"""

import argparse

from gitpolytree.cli import flags
from gitpolytree.cli.console import Console
from gitpolytree.cli.render import joined
from gitpolytree.ops import add
from gitpolytree.ops.add import AddRequest
from gitpolytree.sets.context import Context


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "repos", nargs="+", metavar="REPO[:BASE]", help="a repo's name, path or @group"
    )
    flags.add_set_option(parser)
    parser.add_argument("--ref", action="store_true", help="attach them read-only")
    parser.add_argument("--base", metavar="REF", help="where the branches start")
    parser.add_argument(
        "--existing", action="store_true", help="take the set's branch where it exists already"
    )
    flags.add_no_fetch(parser)
    flags.add_setup_flags(parser)


def run(args: argparse.Namespace, ctx: Context, console: Console) -> None:
    request = AddRequest(
        repos=args.repos,
        set=args.set,
        reference=args.ref,
        base=args.base,
        existing=args.existing,
        fetch=args.fetch,
        setup=args.setup,
        trust=args.trust,
        dry_run=args.dry_run,
    )
    result = add.run(ctx, request)
    joined.report(console, result)
    if result.failure:
        raise result.failure
