"""git poly run"""

import argparse
import os
import shlex
import shutil
import sys

from gitpolytree.cli import flags
from gitpolytree.cli.console import Console
from gitpolytree.cli.render.columns import Style, paint
from gitpolytree.ops import run as run_op
from gitpolytree.ops.run import RunRequest
from gitpolytree.sets.context import Context
from gitpolytree.sets.model import Member


def add_arguments(parser: argparse.ArgumentParser) -> None:
    flags.add_set_option(parser)
    flags.add_members(parser)


def run(args: argparse.Namespace, ctx: Context, console: Console) -> None:
    request = RunRequest(
        argv=args.trailing,
        set=args.set,
        members=args.repo,
        keep_output=console.json,
        dry_run=args.dry_run,
    )
    result = run_op.run(ctx, request, lambda member, log: _show(console, member, log))

    lines = []
    if request.dry_run:
        for member in result.members:
            lines.append(f"cd {shlex.quote(member.path)} && {shlex.join(request.argv)}")
    console.answer(run_op.as_json(result), lines)
    if result.failure:
        raise result.failure


def _show(console: Console, member: Member, log: str | None) -> None:
    heading = f"== {member.name}"
    console.report({}, [paint(heading, Style.BOLD) if console.colour else heading])
    if console.json or not log or not os.path.getsize(log):
        return
    with open(log, "rb") as file, console.terminal():
        shutil.copyfileobj(file, sys.stdout.buffer)
        file.seek(-1, os.SEEK_END)
        if file.read(1) != b"\n":
            sys.stdout.buffer.write(b"\n")
        sys.stdout.buffer.flush()
