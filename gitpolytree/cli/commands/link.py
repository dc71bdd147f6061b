"""`git poly link`."""

import argparse

from gitpolytree import files
from gitpolytree.cli import flags, launching, prompts
from gitpolytree.cli.console import Console
from gitpolytree.errors import UsageError
from gitpolytree.ops import link
from gitpolytree.ops.link import LinkMode, LinkRequest
from gitpolytree.sets.context import Context
from gitpolytree.sets.model import Record


def add_arguments(parser: argparse.ArgumentParser) -> None:
    flags.add_set(parser)
    parser.add_argument(
        "--team", metavar="TEAM", help="start each of a team's sets in its own window"
    )
    parser.add_argument(
        "--no-launch", action="store_true", help="install and wire what is due, and start no agent"
    )
    launching.add_flags(parser)


def run(args: argparse.Namespace, ctx: Context, console: Console) -> int:
    def pick_set() -> Record:
        return prompts.pick_set_to_enter(ctx, console)

    request = LinkRequest(
        set=args.set,
        team=args.team,
        options=launching.options_from(args),
        setup=args.setup,
        mode=_mode(args),
    )
    result = link.run(ctx, request, pick_set=pick_set, send_shell_to=console.send_shell_to)
    console.answer(link.as_json(result), map(launching.command_line, result.launches))
    rows = [[run.set, f"exit code {run.code}", files.shorten(run.output)] for run in result.runs]
    # Not as columns, which would cut a path short to fit the terminal.
    console.answer({}, ("  ".join(row) for row in rows))
    if result.failure:
        raise result.failure
    return result.exit_code


def _mode(args: argparse.Namespace) -> LinkMode:
    if args.no_launch and args.print:
        raise UsageError("--no-launch and --print exclude each other", "give one of them")
    if args.no_launch:
        return LinkMode.NO_LAUNCH
    if args.json:
        return LinkMode.JSON
    return LinkMode.PRINT if args.print else LinkMode.START
