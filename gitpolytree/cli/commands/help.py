"""git poly help"""

import argparse
import shutil

from gitpolytree import process
from gitpolytree.cli import parsing
from gitpolytree.cli.command_list import COMMANDS, overview
from gitpolytree.cli.console import Console
from gitpolytree.errors import UsageError
from gitpolytree.ops import help as manual
from gitpolytree.sets.context import Context


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "command",
        nargs="?",
        metavar="COMMAND",
        help="a command; or tutorial, agents, provisioning, wiring, sandbox or speed",
    )
    parser.add_argument("-a", "--all", action="store_true", help="list all commands instead")


def run(args: argparse.Namespace, ctx: Context, console: Console) -> int:
    if args.all and args.command:
        raise UsageError("--all takes no command", "leave one of them out")
    if args.all:
        console.answer({"commands": list(COMMANDS)}, overview(everything=True))
        return 0

    page = manual.run(ctx, manual.HelpRequest(args.command))
    if console.json:
        console.answer(manual.as_json(page))
        return 0
    if shutil.which("man"):
        return process.attach(["man", page])

    console.note(f"man is not installed, so here is the summary; the page is {page}")
    if args.command in COMMANDS:
        console.answer({}, [parsing.usage(COMMANDS[args.command])])
    else:
        console.answer({}, overview(everything=True))
    return 0
