import argparse
import os

from gitpolytree import files, process
from gitpolytree.cli import parsing
from gitpolytree.cli.console import Console
from gitpolytree.cli.table import COMMANDS, overview
from gitpolytree.errors import UsageError, suggest
from gitpolytree.ops.context import Context


def arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "command",
        nargs="?",
        metavar="COMMAND",
        help="a command; or agents, provisioning, sandbox or speed",
    )


def run(args: argparse.Namespace, ctx: Context, console: Console) -> int:
    from gitpolytree.ops.setup import manual_folder

    manual = manual_folder()
    topics = {
        name.removeprefix("git-poly-").removesuffix(".1"): name
        for name in files.names_in(manual)
        if name.startswith("git-poly-")
    }
    if args.command and args.command not in topics:
        raise UsageError(
            f"there is no page for '{args.command}'",
            suggest(args.command, topics, "see `git poly -h`"),
        )
    page = os.path.join(manual, topics.get(args.command, "git-poly.1"))
    if args.json:
        console.answer({"page": page})
    elif process.which("man"):
        return process.attach(["man", page])
    else:
        console.note(f"man is not installed, so here is the summary; the page is {page}")
        console.answer(
            {}, [parsing.usage(COMMANDS[args.command])] if args.command in COMMANDS else overview()
        )
    return 0
