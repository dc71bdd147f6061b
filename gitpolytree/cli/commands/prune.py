import argparse
import time

from gitpolytree import text
from gitpolytree.cli import parsing
from gitpolytree.cli.console import Console
from gitpolytree.errors import InterruptError
from gitpolytree.ops.context import Context

_MOST_SHOWN = 20


def arguments(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("--pushed", action="store_true", help="also clean sets whose commits are all pushed")
    add("--older-than", metavar="AGE", help="also untouched sets idle this long, such as 14d")
    add("--trash", action="store_true", help="empty the trash, after showing what is only there")
    parsing.add_no_fetch(parser)
    parsing.add_removal_flags(parser)


def run(args: argparse.Namespace, ctx: Context, console: Console) -> None:
    from gitpolytree.cli import removing
    from gitpolytree.ops import prune

    age = None if args.older_than is None else prune.parse_age(args.older_than)
    if args.trash:
        _empty_trash(args, ctx, console, age or 0)
        return
    verdicts = prune.prune(
        ctx,
        removing.approver(console, args.yes),
        args.pushed,
        age,
        args.fetch,
        args.keep_branch,
        args.dry_run,
    )
    removing.report(ctx, console, verdicts, args.dry_run)
    if not any(verdict.goes for verdict in verdicts):
        console.note("No set is finished.")


def _empty_trash(args: argparse.Namespace, ctx: Context, console: Console, age: float) -> None:
    from gitpolytree import schema
    from gitpolytree.cli.layout import visible
    from gitpolytree.ops import prune

    found = prune.only_in_trash(ctx, age)
    lines = []
    for entry, unique in found:
        when = text.age(time.time() - entry.removed)
        lines.append(
            f"{entry.record.name} ({when}): "
            f"{'only in the trash:' if unique else 'all of it can be rebuilt'}"
        )
        lines += [f"  {visible(what)}" for what in unique[:_MOST_SHOWN]]
        lines += (
            [f"  and {len(unique) - _MOST_SHOWN} more in {entry.path}"]
            if len(unique) > _MOST_SHOWN
            else []
        )
    console.answer(
        {"sets": [schema.trashed(entry, unique=unique) for entry, unique in found]}, lines
    )
    if not found:
        console.note("There is nothing in the trash to delete.")
    elif not args.dry_run:
        if not console.approve(
            args.yes, f"Delete {text.count(len(found), 'removal')} for good?", ()
        ):
            raise InterruptError("cancelled; nothing was deleted")
        prune.empty_trash(ctx, [entry for entry, _ in found])
        console.note(f"Deleted {text.count(len(found), 'removal')}.")
