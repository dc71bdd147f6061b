import argparse

from gitpolytree.cli import parsing
from gitpolytree.cli.console import Console
from gitpolytree.cli.layout import Styled
from gitpolytree.ops.context import Context


def arguments(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add(
        "-m",
        "--message",
        action="append",
        required=True,
        metavar="MSG",
        help="the message; several are paragraphs",
    )
    add("-a", "--all", action="store_true", help="stage changes to tracked files first")
    add("-A", "--include-untracked", action="store_true", help="stage untracked files too")
    parsing.add_set(parser, flag=True)


def run(args: argparse.Namespace, ctx: Context, console: Console) -> None:
    from gitpolytree import schema
    from gitpolytree.ops.commit import commit

    result = commit(
        ctx, args.set, "\n\n".join(args.message), args.all, args.include_untracked, args.dry_run
    )
    rows = [
        [Styled(name, "bold"), Styled(f"committed {c[:7]}" if c else "would commit", "green")]
        for name, c in result.commits.items()
    ]
    data = schema.one(
        result.record,
        {m.name: {"commit": result.commits.get(m.name)} for m in result.record.writable},
    )
    console.report(data, console.columns(rows, "  "))
    if result.failure:
        raise result.failure
