"""git poly run"""

import argparse
import shlex
from collections.abc import Sequence

from gitpolytree.cli import flags
from gitpolytree.cli.console import Console
from gitpolytree.cli.render.columns import Style, paint
from gitpolytree.cli.render.streams import Streams
from gitpolytree.ops import run as run_op
from gitpolytree.ops.run import RunRequest, RunWatcher
from gitpolytree.sets.context import Context
from gitpolytree.sets.model import Member


def add_arguments(parser: argparse.ArgumentParser) -> None:
    flags.add_set_option(parser)
    flags.add_members(parser)


def run(args: argparse.Namespace, ctx: Context, console: Console) -> None:
    request = RunRequest(argv=args.trailing, set=args.set, members=args.repo, dry_run=args.dry_run)
    streams = Streams(console)

    def begin(members: Sequence[Member]) -> None:
        if len(members) > 1 and not console.quiet:
            streams.label(members)

    def give_terminal(member: Member) -> None:
        heading = f"== {member.name}"
        console.report({}, [paint(heading, Style.BOLD) if console.colour else heading])

    watcher = None if console.json else RunWatcher(begin, streams.show, give_terminal)
    result = run_op.run(ctx, request, watcher)
    if len(result.members) > 1:
        streams.end_line()

    lines = []
    if request.dry_run:
        for member in result.members:
            lines.append(f"cd {shlex.quote(member.path)} && {shlex.join(request.argv)}")
    console.answer(run_op.as_json(result), lines)
    if result.failure:
        raise result.failure
