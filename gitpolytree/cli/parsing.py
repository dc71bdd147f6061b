"""Turning a command line into arguments."""

import argparse
from typing import NoReturn

from gitpolytree.cli.table import Command
from gitpolytree.errors import UsageError, suggest


class Parser(argparse.ArgumentParser):
    def error(self, message: str) -> NoReturn:
        raise UsageError(message, f"see `{self.prog} -h`")

    def _check_value(self, action: argparse.Action, value: str) -> None:
        if action.choices and value not in action.choices:
            hint = suggest(value, action.choices, f"choose one of {', '.join(action.choices)}")
            raise UsageError(f"'{value}' is not a choice for {action.metavar}", hint)

    @property
    def actions(self) -> list[argparse.Action]:
        return self._actions


def _formatter(prog: str) -> argparse.HelpFormatter:
    # Asking the terminal for its width would import shutil at every start.
    return argparse.HelpFormatter(prog, max_help_position=26, width=80)


def positive(word: str) -> int:
    if not word.isdecimal() or not 0 < int(word) <= 1024:
        raise argparse.ArgumentTypeError(f"'{word}' is not a number from 1 to 1024")
    return int(word)


def add_common(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "--json", action="store_true", help="print one JSON object; never launch or ask"
    )
    parser.add_argument("-j", "--jobs", type=positive, metavar="N", help="work on N repos at once")
    parser.add_argument("-q", "--quiet", action="store_true", help="print no progress or notes")
    parser.add_argument(
        "-v", "--verbose", action="store_true", help="echo each child command to stderr"
    )
    parser.add_argument(
        "-h", "--help", action="store_true", help="show a summary; --help opens the manual"
    )


def build(command: Command) -> Parser:
    parser = Parser(
        f"git poly {command.name}",
        description=f"{command.summary}.",
        add_help=False,
        allow_abbrev=False,
        formatter_class=_formatter,
    )
    command.module().arguments(parser)
    if command.changes:
        parser.add_argument(
            "-n", "--dry-run", action="store_true", help="show what would be done, and stop"
        )
    add_common(parser)
    return parser


def synopsis(command: Command, parser: Parser) -> str:
    shapes = {"?": "[{}]", "*": "[{}...]", "+": "{}..."}
    positionals = (a for a in parser.actions if not a.option_strings)
    words = [
        parser.prog,
        "[options]",
        *(shapes.get(str(a.nargs), "{}").format(a.metavar) for a in positionals),
    ]
    trailing = {"ARGS": ["[-- ARGS...]"], "CMD": ["[--] CMD..."], None: []}[command.trailing]
    return " ".join([*words, *trailing])


def usage(command: Command) -> str:
    parser = build(command)
    parser.usage = synopsis(command, parser)
    return parser.format_help().rstrip("\n")


def _split(command: Command, parser: Parser, words: list[str]) -> tuple[list[str], list[str]]:
    """Ours, and another program's. As in git, an option's value may begin with a dash."""
    takes_value = {flag for a in parser.actions if a.nargs is None for flag in a.option_strings}
    ours: list[str] = []
    rest = iter(words)
    for word in rest:
        if word == "--":
            return (ours, [*rest]) if command.trailing else ([*ours, word, *rest], [])
        if command.trailing == "CMD" and not word.startswith("-"):
            return ours, [word, *rest]
        value = next(rest, None) if word in takes_value else None
        ours += (
            [word]
            if value is None
            else [f"{word}={value}"]
            if value.startswith("-")
            else [word, value]
        )
    return ours, []


def parse(command: Command, words: list[str]) -> argparse.Namespace:
    parser = build(command)
    ours, trailing = _split(command, parser, words)
    if "-h" in ours or "--help" in ours:
        return argparse.Namespace(help="--help" if "--help" in ours else "-h")
    args, unknown = parser.parse_known_args(ours)
    if unknown:
        args, unknown = parser.parse_known_intermixed_args(ours)
    for word in unknown:
        if not word.startswith("-"):
            raise UsageError(f"unexpected argument '{word}'", f"usage: {synopsis(command, parser)}")
        flags = [
            flag for action in parser.actions for flag in action.option_strings if len(flag) > 2
        ]
        raise UsageError(
            f"unknown option '{word}'",
            suggest(word.partition("=")[0], flags, f"see `{parser.prog} -h`"),
        )
    args.trailing = trailing
    return args


def add_set(parser: argparse.ArgumentParser, flag: bool = False) -> None:
    about = "the set's name or branch; by default, the one you are in"
    if flag:
        parser.add_argument("--set", metavar="SET", help=about)
    else:
        parser.add_argument("set", nargs="?", metavar="SET", help=about)


def add_no_fetch(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "--no-fetch", dest="fetch", action="store_false", help="work from what was last fetched"
    )


def add_setup_flags(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "--no-setup",
        dest="setup",
        action="store_false",
        help="skip copies, installs and postCreate hooks",
    )
    parser.add_argument(
        "--trust", action="store_true", help="run forks' code and siblings' hooks and servers"
    )


def add_removal_flags(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "-y", "--yes", action="store_true", help="skip the question; required without a terminal"
    )
    parser.add_argument(
        "--keep-branch", action="store_true", help="keep merged and untouched branches too"
    )
