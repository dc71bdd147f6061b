"""git poly commit"""

import argparse

from gitpolytree.cli import flags
from gitpolytree.cli.console import Console
from gitpolytree.cli.render.columns import Cell, Style, Styled
from gitpolytree.ops import commit
from gitpolytree.sets.context import Context


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "-m",
        "--message",
        action="append",
        required=True,
        metavar="MSG",
        help="the message; several are paragraphs",
    )
    parser.add_argument(
        "-a", "--all", action="store_true", help="stage changes to tracked files first"
    )
    parser.add_argument(
        "-A", "--include-untracked", action="store_true", help="stage untracked files too"
    )
    flags.add_members(parser)
    flags.add_set_option(parser)


def run(args: argparse.Namespace, ctx: Context, console: Console) -> None:
    request = commit.CommitRequest(
        args.set,
        "\n\n".join(args.message),
        repos=args.repo,
        all_tracked=args.all,
        all_files=args.include_untracked,
        dry_run=args.dry_run,
    )
    result = commit.run(ctx, request)

    rows: list[list[Cell]] = []
    for name, made in result.commits.items():
        outcome = f"committed {made[:7]}" if made else "would commit"
        rows.append([Styled(name, Style.BOLD), Styled(outcome, Style.GREEN)])
    console.report(commit.as_json(result), console.columns(rows, "  "))
    if result.failure:
        raise result.failure
