"""Dispatch, and the one place where failures become messages and exit codes."""

import gc
import os
import shutil
import signal
import sys
from typing import NoReturn

from gitpolytree import __version__, process, signals, spelling
from gitpolytree.cli import completion, parsing
from gitpolytree.cli.command_list import COMMANDS, overview
from gitpolytree.cli.console import Console
from gitpolytree.errors import EXPECTED, UsageError, explain
from gitpolytree.git.handle import scrub_environment
from gitpolytree.sets.context import Context

_CLOSED_PIPE = 128 + signal.SIGPIPE

# What other tools call our commands. These are only used for hints.
_SYNONYMS = {
    "ls": "list",
    "remove": "rm",
    "delete": "rm",
    "create": "new",
    "exec": "run",
}


def main() -> NoReturn:
    """The entry point of `git-poly` and of every `git-poly-<command>`."""
    gc.disable()  # most commands end before collecting would pay; the others switch it on again
    scrub_environment()
    if "_ARGCOMPLETE" in os.environ:
        completion.complete()

    signals.raise_on_stop()
    words = sys.argv[1:]
    program = os.path.basename(sys.argv[0])
    if program.startswith("git-poly-"):
        words.insert(0, program.removeprefix("git-poly-"))
    os._exit(run(words))  # skips the interpreter's slow teardown


def run(words: list[str]) -> int:
    """Run one command line, and return its exit code."""
    own_words = words[: words.index("--")] if "--" in words else words
    console = Console(json="--json" in own_words)
    try:
        return _run_and_report(words, console)
    except BrokenPipeError:
        return _CLOSED_PIPE
    except OSError as unwritten:
        print(f"error: cannot write the output: {unwritten.strerror}", file=sys.stderr)
        return 1


def _run_and_report(words: list[str], console: Console) -> int:
    try:
        code = _dispatch(words, console)
        console.finish()
    except BrokenPipeError:
        raise
    except (*EXPECTED, KeyboardInterrupt) as failure:
        with process.uninterrupted():
            error = explain(failure)
            console.finish(error)
        return error.exit_code
    return code


def _dispatch(words: list[str], console: Console) -> int:
    position = _position_of_command(words)
    if position is None:
        _answer_without_command(words, console)
        return 0
    name = words[position]
    rest = words[:position] + words[position + 1 :]
    if name not in COMMANDS:
        _run_external(name, rest)

    command = COMMANDS[name]
    args = parsing.parse(command, rest)
    if args.help == "--help" and sys.stdout.isatty() and shutil.which("man"):
        return _dispatch(["help", name], console)
    if args.help:
        usage = parsing.usage(command)
        console.answer({"usage": usage}, usage.split("\n"))
        return 0

    console.configure(json=args.json, quiet=args.quiet, verbose=args.verbose)
    ctx = Context(_current_folder(), console, args.jobs)
    code: int | None = command.module().run(args, ctx, console)
    return code or 0


def _position_of_command(words: list[str]) -> int | None:
    """The options that every command takes may also come before its name."""
    position = 0
    while position < len(words):
        if not words[position].startswith("-"):
            return position
        position += 2 if words[position] in ("-j", "--jobs") else 1
    return None


def _answer_without_command(words: list[str], console: Console) -> None:
    if "--version" in words:
        console.answer({"version": __version__}, [f"git poly version {__version__}"])
    elif not words or "-h" in words or "--help" in words:
        console.answer({"commands": list(COMMANDS)}, overview(everything=False))
    else:
        raise UsageError(f"no command was given with {words[0]}", "see `git poly -h`")


def _run_external(name: str, args: list[str]) -> NoReturn:
    """As in git, a program named git-poly-NAME on PATH is a command too."""
    if "/" not in name and (program := shutil.which(f"git-poly-{name}")):
        process.replace([program, *args])
    if name == "cd":
        hint = "only a shell function can change directory; see `git poly help setup`"
    else:
        hint = spelling.suggest(_SYNONYMS.get(name, name), COMMANDS, "see `git poly -h`")
    raise UsageError(f"'{name}' is not a git poly command", hint)


def _current_folder() -> str:
    try:
        return os.getcwd()
    except FileNotFoundError:  # the user's shell is in a set that has been removed
        os.chdir("/")
        return "/"
