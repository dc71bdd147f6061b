"""git poly log"""

import argparse
import os
import time
from collections.abc import Iterator

from gitpolytree import text
from gitpolytree.cli import flags
from gitpolytree.cli.console import Console
from gitpolytree.cli.render.columns import Cell, Style, Styled, paint
from gitpolytree.errors import UsageError
from gitpolytree.ops import log
from gitpolytree.ops.log import LogResult
from gitpolytree.sets.context import Context


def add_arguments(parser: argparse.ArgumentParser) -> None:
    flags.add_set(parser)
    flags.add_members(parser)
    parser.add_argument("-p", "--patch", action="store_true", help="show each commit's changes")


def run(args: argparse.Namespace, ctx: Context, console: Console) -> None:
    if args.patch and args.json:
        raise UsageError("--patch has no effect with --json", "use `git poly diff --json`")
    result = log.run(ctx, log.LogRequest(args.set, args.repo))
    if args.patch:
        console.page(ctx.config.cwd, _with_patches(console, result))
    else:
        console.long_answer(ctx.config.cwd, log.as_json(result), console.columns(_rows(result)))
    if not any(result.commits.values()) and not args.json:
        console.note(
            "All of its commits are merged."
            if result.has_merged_work
            else "There are no commits yet."
        )


def _rows(result: LogResult) -> list[list[Cell]]:
    rows: list[list[Cell]] = []
    for name, logged in result.commits.items():
        for commit, pushed in logged:
            age = text.age(time.time() - commit.author_time)
            rows.append(
                [
                    Styled(name, Style.BOLD),
                    Styled(commit.id[:7], Style.YELLOW),
                    commit.subject,
                    Styled(f"{commit.author}, {age}", Style.DIM),
                    Styled("" if pushed else "not pushed", Style.CYAN),
                ]
            )
    return rows


def _with_patches(console: Console, result: LogResult) -> Iterator[bytes]:
    for member in result.record.members:
        logged = result.commits.get(member.name)
        if not logged:
            continue
        heading = f"== {member.name}"
        if unpushed := [each.commit.id[:7] for each in logged if not each.pushed]:
            heading += f" (not pushed: {text.listing(unpushed)})"
        yield os.fsencode(paint(heading, Style.BOLD if console.colour else None) + "\n")
        yield log.patches(result, member, colour=console.colour) + b"\n"
