"""`git poly prune`."""

import argparse
import time

from gitpolytree import text
from gitpolytree.cli import flags
from gitpolytree.cli.console import Console
from gitpolytree.cli.render import removal as render
from gitpolytree.cli.render.columns import columns, visible
from gitpolytree.ops import prune
from gitpolytree.ops.prune import PruneResult, SurveyedEntry
from gitpolytree.removal.verdicts import Verdict
from gitpolytree.sets.context import Context

_MOST_SHOWN = 20


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "--pushed", action="store_true", help="also clean sets whose commits are all pushed"
    )
    parser.add_argument(
        "--older-than", metavar="AGE", help="also untouched sets idle this long, such as 14d"
    )
    parser.add_argument(
        "--trash", action="store_true", help="empty the trash, after showing what is only there"
    )
    flags.add_no_fetch(parser)
    flags.add_removal_flags(parser)


def run(args: argparse.Namespace, ctx: Context, console: Console) -> None:
    def approve(going: list[Verdict]) -> bool:
        question = f"Move {text.count(len(going), 'set')} to the trash?"
        details = columns([[verdict.record.name, verdict.why] for verdict in going])
        return console.approve(question, details, yes=args.yes)

    def approve_deletion(surveyed: list[SurveyedEntry]) -> bool:
        _show_trash(console, surveyed)
        question = f"Delete {text.count(len(surveyed), 'removal')} for good?"
        return console.approve(question, (), yes=args.yes)

    request = prune.PruneRequest(
        pushed=args.pushed,
        older_than=args.older_than,
        trash=args.trash,
        fetch=args.fetch,
        keep_branch=args.keep_branch,
        dry_run=args.dry_run,
    )
    result = prune.run(ctx, request, approve, approve_deletion)

    console.answer(prune.as_json(result))
    if not args.trash:
        render.show_verdicts(ctx, console, result.verdicts, dry_run=args.dry_run)
    elif args.dry_run:
        _show_trash(console, result.surveyed)
    if result.failure:
        raise result.failure

    if not args.trash and not any(verdict.goes for verdict in result.verdicts):
        console.note("No set is finished.")
    elif args.trash and not result.surveyed:
        console.note("There is nothing in the trash to delete.")
    elif args.trash and not args.dry_run:
        console.note(f"Deleted {text.count(len(result.surveyed), 'removal')}.")


def _show_trash(console: Console, surveyed: list[SurveyedEntry]) -> None:
    lines = []
    for entry, unique in surveyed:
        age = text.age(time.time() - entry.removed)
        summary = "only in the trash:" if unique else "all of it can be rebuilt"
        lines.append(f"{entry.record.name} ({age}): {summary}")
        lines += [f"  {visible(what)}" for what in unique[:_MOST_SHOWN]]
        if len(unique) > _MOST_SHOWN:
            lines.append(f"  and {len(unique) - _MOST_SHOWN} more in {entry.paths.top}")
    console.answer(prune.as_json(PruneResult([], surveyed)), lines)
