"""git poly commit"""

import argparse
from collections.abc import Sequence

from gitpolytree.cli import editing, flags
from gitpolytree.cli.console import Console
from gitpolytree.cli.render.columns import Cell, Style, Styled
from gitpolytree.ops import commit
from gitpolytree.sets.context import Context
from gitpolytree.sets.model import Member, Record


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "-m",
        "--message",
        action="append",
        metavar="MSG",
        help="the message; several are paragraphs; without it, an editor opens",
    )
    parser.add_argument(
        "-a", "--all", action="store_true", help="stage changes to tracked files first"
    )
    parser.add_argument(
        "-A", "--include-untracked", action="store_true", help="stage untracked files too"
    )
    parser.add_argument(
        "--amend", action="store_true", help="add to each member's last commit instead"
    )
    flags.add_members(parser)
    flags.add_set_option(parser)


def run(args: argparse.Namespace, ctx: Context, console: Console) -> None:
    def ask(record: Record, members: Sequence[Member]) -> str:
        names = [member.name for member in members]
        return editing.ask_for_message(console, members[0].git, record.paths.commit_message, names)

    request = commit.CommitRequest(
        args.set,
        "\n\n".join(args.message) if args.message else None,
        repos=args.repo,
        all_tracked=args.all,
        all_files=args.include_untracked,
        amend=args.amend,
        dry_run=args.dry_run,
    )
    result = commit.run(ctx, request, ask)

    planned, done = ("would amend", "amended") if args.amend else ("would commit", "committed")
    rows: list[list[Cell]] = []
    for name, made in result.commits.items():
        outcome = f"{done} {made[:7]}" if made else planned
        rows.append([Styled(name, Style.BOLD), Styled(outcome, Style.GREEN)])
    console.report(commit.as_json(result), console.columns(rows, "  "))
    if result.failure:
        raise result.failure
