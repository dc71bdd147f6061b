"""Turning a command line into arguments."""

import argparse
from typing import Any, NamedTuple, NoReturn

from gitpolytree import spelling
from gitpolytree.cli import flags
from gitpolytree.cli.command_list import Command, Trailing
from gitpolytree.errors import UsageError, refuse_empty

# How a synopsis shows an argument, by its nargs.
_SHAPES = {"?": "[{}]", "*": "[{}...]", "+": "{}..."}


class Parser(argparse.ArgumentParser):
    """It raises our own errors, with hints, where argparse would print and exit."""

    def error(self, message: str) -> NoReturn:
        raise UsageError(message, f"see `{self.prog} -h`")

    def _get_values(self, action: argparse.Action, arg_strings: list[str]) -> Any:
        """Every word that is typed for an option or an argument comes through here."""
        name = action.option_strings[-1] if action.option_strings else str(action.metavar)
        refuse_empty(name, arg_strings)
        return super()._get_values(action, arg_strings)

    def _check_value(self, action: argparse.Action, value: str) -> None:
        if action.choices and value not in action.choices:
            hint = spelling.suggest(
                value, action.choices, f"choose one of {', '.join(action.choices)}"
            )
            raise UsageError(f"'{value}' is not a choice for {action.metavar}", hint)

    @property
    def actions(self) -> list[argparse.Action]:
        return self._actions


class SplitWords(NamedTuple):
    options: list[str]  # for the parser
    trailing: list[str]  # what follows `--`


def _formatter(prog: str) -> argparse.HelpFormatter:
    return argparse.HelpFormatter(prog, max_help_position=26, width=80)


def build(command: Command) -> Parser:
    parser = Parser(
        f"git poly {command.name}",
        description=f"{command.summary}.",
        add_help=False,
        allow_abbrev=False,
        formatter_class=_formatter,
    )
    command.module().add_arguments(parser)
    if command.dry_run:
        flags.add_dry_run(parser)
    flags.add_common(parser)
    return parser


def synopsis(command: Command, parser: Parser) -> str:
    words = [parser.prog, "[options]"]
    for action in parser.actions:
        if not action.option_strings:
            words.append(_SHAPES.get(str(action.nargs), "{}").format(action.metavar))
    if command.trailing:
        words.append(command.trailing.value)
    return " ".join(words)


def usage(command: Command) -> str:
    """What -h prints."""
    parser = build(command)
    parser.usage = synopsis(command, parser)
    return parser.format_help().rstrip("\n")


def parse(command: Command, words: list[str]) -> argparse.Namespace:
    """If help was asked for, the result has only `help`, which is "-h" or "--help"."""
    parser = build(command)
    options, trailing = _split(command, parser, words)
    for help_flag in ("--help", "-h"):
        if help_flag in options:
            return argparse.Namespace(help=help_flag)

    args, unknown = parser.parse_known_args(options)
    if unknown:  # the slower way also takes arguments that stand between options
        args, unknown = parser.parse_known_intermixed_args(options)
    if unknown:
        raise _unknown_word(command, parser, unknown[0])
    if command.trailing is Trailing.PATHS:
        refuse_empty("PATH", trailing)
    args.trailing = trailing
    if named := getattr(args, "set_option", None):
        if args.set:
            message = f"the set is named twice, as '{args.set}' and with --set as '{named}'"
            raise UsageError(message, "give only one of them")
        args.set = named
    return args


def _split(command: Command, parser: Parser, words: list[str]) -> SplitWords:
    takes_value: set[str] = set()
    for action in parser.actions:
        if action.nargs is None:
            takes_value.update(action.option_strings)

    options: list[str] = []
    rest = iter(words)
    for word in rest:
        if word == "--" and command.trailing:
            return SplitWords(options, list(rest))
        if word == "--":
            return SplitWords([*options, word, *rest], [])
        if command.trailing is Trailing.COMMAND and not word.startswith("-"):
            return SplitWords(options, [word, *rest])

        value = next(rest, None) if word in takes_value else None
        if value is None:
            options.append(word)
        elif value.startswith("-"):
            # As in git, a value may begin with a dash. Argparse takes that only in this form.
            options.append(f"{word}={value}")
        else:
            options += [word, value]
    return SplitWords(options, [])


def _unknown_word(command: Command, parser: Parser, word: str) -> UsageError:
    if not word.startswith("-"):
        return UsageError(f"unexpected argument '{word}'", f"usage: {synopsis(command, parser)}")
    long_options = []
    for action in parser.actions:
        long_options += [flag for flag in action.option_strings if flag.startswith("--")]
    hint = spelling.suggest(word.partition("=")[0], long_options, f"see `{parser.prog} -h`")
    return UsageError(f"unknown option '{word}'", hint)
