"""git poly diff"""

import argparse
import sys

from gitpolytree.cli import flags
from gitpolytree.cli.console import Console
from gitpolytree.cli.render import diffstat
from gitpolytree.cli.render.columns import visible
from gitpolytree.git.diff import Form
from gitpolytree.ops import diff
from gitpolytree.sets.context import Context

_MOST_JSON_PATCH_BYTES = 8 << 20


def add_arguments(parser: argparse.ArgumentParser) -> None:
    flags.add_set(parser)
    flags.add_members(parser)
    form = parser.add_mutually_exclusive_group()
    form.add_argument("--stat", action="store_true", help="count the changed lines of each file")
    form.add_argument("--name-only", action="store_true", help="list the changed files")
    parser.add_argument(
        "--committed", action="store_true", help="leave out uncommitted and untracked work"
    )
    parser.add_argument(
        "--since", metavar="CHECKPOINT", help="show what has changed since this checkpoint"
    )


def run(args: argparse.Namespace, ctx: Context, console: Console) -> None:
    request = diff.DiffRequest(
        args.set, args.repo, args.trailing, committed=args.committed, since=args.since
    )
    wants_patch = not (args.stat or args.name_only)
    if args.json:
        most = _MOST_JSON_PATCH_BYTES if wants_patch else None
        console.answer(diff.as_json(ctx, request, most_patch_bytes=most))
        return

    colour = _wants_colour(ctx, console)
    if wants_patch:
        with diff.patch(ctx, request, Form.TO_READ_IN_COLOUR if colour else Form.PATCH) as pieces:
            console.page(ctx.config.cwd, pieces)
        return

    changes = [
        change._replace(path=f"{name}/{change.path}")
        for name, own in diff.summary(ctx, request).files.items()
        for change in own
    ]
    if args.stat:
        lines = diffstat.lines(changes, colour=colour)
    else:
        lines = [visible(change.path) for change in changes]
    console.long_answer(ctx.config.cwd, {}, lines)


def _wants_colour(ctx: Context, console: Console) -> bool:
    """Never in a file or a pipe, where the patch has to apply."""
    settings = ctx.config.git
    wish = settings.get("color.diff", settings.get("color.ui", "auto")).lower()
    if wish == "always":
        return sys.stdout.isatty()
    return console.colour and wish not in ("never", "false", "no", "off", "0")
