"""git poly dev"""

import argparse
import gc
import shlex
import sys

from gitpolytree import deferred, files, text
from gitpolytree.cli import flags
from gitpolytree.cli.console import Console
from gitpolytree.cli.render.columns import Cell, Style, Styled, visible
from gitpolytree.cli.render.streams import Streams
from gitpolytree.errors import InterruptError
from gitpolytree.launch.serving import Watcher
from gitpolytree.ops import dev
from gitpolytree.ops.dev import DevRequest, DevResult
from gitpolytree.sets import servers
from gitpolytree.sets.context import Context
from gitpolytree.sets.model import Member


def add_arguments(parser: argparse.ArgumentParser) -> None:
    flags.add_set(parser)
    flags.add_members(parser)
    parser.add_argument(
        "-d", "--detach", action="store_true", help="leave the servers running, and keep their logs"
    )


def run(args: argparse.Namespace, ctx: Context, console: Console) -> int:
    gc.enable()  # unlike most commands, this one runs for hours
    deferred.load_all()
    request = DevRequest(args.set, args.repo, detach=args.detach, dry_run=args.dry_run)
    streams = Streams(console)

    def show_url(member: Member, url: str) -> None:
        streams.end_line()
        console.answer({}, [f"{visible(member.name)} is serving at {url}"])
        sys.stdout.flush()

    is_watched = not (console.json or request.detach)
    watcher = (
        Watcher(streams.label, streams.show, show_url, streams.end_line) if is_watched else None
    )
    result = dev.run(ctx, request, watcher)
    streams.end_line()

    if result.interrupted:
        if console.json:
            raise KeyboardInterrupt
        console.note("The servers that this command started were stopped.")
        return InterruptError.exit_code
    if request.dry_run:
        console.answer(dev.as_json(result), _command_lines(result))
    elif request.detach or len(result.already_running) == len(result.commands):
        _show_servers(console, result)
    if result.failure:
        raise result.failure
    return 0


def _command_lines(result: DevResult) -> list[str]:
    lines = []
    for member, command in result.commands.items():
        line = f"cd {shlex.quote(member.path)} && PORT={member.port} sh -c {shlex.quote(command)}"
        lines.append(
            f"# running already: {line}" if member.name in result.already_running else line
        )
    return lines


def _show_servers(console: Console, result: DevResult) -> None:
    running = servers.running(result.record)
    rows: list[list[Cell]] = []
    for member in result.commands:
        server = servers.of_member(result.record, member)
        if server and member.name in running:
            state = Styled("not answering yet", Style.YELLOW)
            if server.serving:
                state = Styled("serving", Style.GREEN)
            rows.append(
                [Styled(member.name, Style.BOLD), server.url, state, files.shorten(server.log)]
            )
    console.answer(dev.as_json(result), console.columns(rows, "  "))
    if rows:
        console.report({}, [f"stop them: {text.command('stop', result.record.name)}"])
