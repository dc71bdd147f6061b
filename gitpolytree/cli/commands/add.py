import argparse

from gitpolytree.cli import parsing
from gitpolytree.cli.console import Console
from gitpolytree.ops.context import Context


def arguments(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("repos", nargs="+", metavar="REPO[:BASE]", help="a repo's name, path or @group")
    parsing.add_set(parser, flag=True)
    add("--ref", action="store_true", help="attach them read-only")
    add("--base", metavar="REF", help="where the branches start")
    add("--existing", action="store_true", help="take the set's branch where it exists already")
    parsing.add_no_fetch(parser)
    parsing.add_setup_flags(parser)


def run(args: argparse.Namespace, ctx: Context, console: Console) -> None:
    from gitpolytree.cli import joining
    from gitpolytree.ops.add import add
    from gitpolytree.ops.join import Terms

    terms = Terms(args.fetch, args.setup, args.trust, args.dry_run)
    joining.report(
        console,
        add(ctx, args.set, args.repos, terms, args.ref, args.base, args.existing),
        args.dry_run,
    )
