"""git poly list"""

import argparse
import gc
import sys
import time
from typing import NoReturn

from gitpolytree import deferred
from gitpolytree.cli.console import Console
from gitpolytree.cli.render import sets
from gitpolytree.errors import UsageError
from gitpolytree.ops import list as list_sets
from gitpolytree.ops.list import ListRequest
from gitpolytree.sets.context import Context

_CLEAR_SCREEN = "\x1b[H\x1b[J"


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--team", metavar="TEAM", help="only this team's sets")
    parser.add_argument("--fetch", action="store_true", help="fetch the bases and branches first")
    parser.add_argument(
        "--pr", action="store_true", help="add each pull request's state and checks"
    )
    parser.add_argument("--watch", action="store_true", help="keep the list live, until Ctrl-C")


def run(args: argparse.Namespace, ctx: Context, console: Console) -> None:
    if args.watch and (args.json or args.fetch or args.pr):
        hint = "run `git poly list` again instead"
        raise UsageError("--watch takes none of --json, --fetch and --pr", hint)
    if args.watch:
        _watch(ctx, console, ListRequest(args.team, polling=True))
    request = ListRequest(args.team, fetch=args.fetch, pull_requests=args.pr)
    sets.show(ctx, console, list_sets.run(ctx, request))


def _watch(ctx: Context, console: Console, request: ListRequest) -> NoReturn:
    gc.enable()
    deferred.load_all()
    shown = None
    while True:
        started = time.monotonic()
        result = list_sets.run(ctx, request)
        lines = sets.lines(console, result.sets)
        if result.failure:
            lines.append(result.failure.message)
        frame = "\n".join(lines) or "There are no sets."
        if frame != shown:
            console.answer({}, [_CLEAR_SCREEN + frame] if sys.stdout.isatty() else [frame, ""])
            sys.stdout.flush()
        shown = frame
        # Rest for longer than a look takes, so that many sets do not keep the machine busy.
        time.sleep(max(1, 4 * (time.monotonic() - started)))
