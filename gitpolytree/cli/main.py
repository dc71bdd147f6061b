"""Dispatch, and the one place where failures become messages and exit codes."""

import gc
import os
import signal
import sys
from typing import NoReturn

from gitpolytree import __version__, process
from gitpolytree.cli import parsing
from gitpolytree.cli.console import Console
from gitpolytree.cli.table import COMMANDS, overview
from gitpolytree.errors import PolyError, UsageError, explain, suggest
from gitpolytree.git.run import scrub_environment

_CLOSED_PIPE = 128 + signal.SIGPIPE
_FAMILIAR = {
    "ls": "list",
    "remove": "rm",
    "delete": "rm",
    "create": "new",
    "open": "link",
    "pull": "sync",
    "exec": "run",
}


def main() -> NoReturn:
    """The entry point of `git-poly` and of every `git-poly-<command>`."""
    gc.disable()  # a command is over before collecting would pay; those that last switch it on
    scrub_environment()
    if "_ARGCOMPLETE" in os.environ:
        from gitpolytree.cli.completion import complete

        complete()
    program = os.path.basename(sys.argv[0])
    named = [program.removeprefix("git-poly-")] if program.startswith("git-poly-") else []
    for number in (signal.SIGTERM, signal.SIGHUP):
        if signal.getsignal(number) != signal.SIG_IGN:
            signal.signal(number, signal.default_int_handler)
    os._exit(run([*named, *sys.argv[1:]]))  # skips the interpreter's slow teardown


def run(words: list[str]) -> int:
    console = Console(json="--json" in words[: words.index("--") if "--" in words else None])
    try:
        try:
            code = _dispatch(words, console)
            console.finish()
        except BrokenPipeError:
            raise
        except (PolyError, OSError, KeyboardInterrupt) as failure:
            with process.uninterrupted():
                console.finish(error := explain(failure))
            code = error.exit_code
    except BrokenPipeError:
        return _CLOSED_PIPE
    except OSError as unwritten:
        print(f"error: cannot write the output: {unwritten.strerror}", file=sys.stderr)
        return 1
    return code


def _dispatch(words: list[str], console: Console) -> int:
    # Options that every command takes may also come before its name.
    at = 0
    while at < len(words) and words[at].startswith("-"):
        at += 2 if words[at] in ("-j", "--jobs") else 1
    if at >= len(words):
        return _no_command(words, console)
    name, rest = words[at], [*words[:at], *words[at + 1 :]]
    if name not in COMMANDS:
        _external(name, rest)
    command = COMMANDS[name]
    args = parsing.parse(command, rest)
    if args.help == "--help" and sys.stdout.isatty() and process.which("man"):
        return _dispatch(["help", name], console)
    if args.help:
        console.answer({"usage": (usage := parsing.usage(command))}, usage.split("\n"))
        return 0
    console.configure(args.json, args.quiet, args.verbose)
    from gitpolytree.ops.context import Context

    return int(
        command.module().run(args, Context(_current_folder(), console, args.jobs), console) or 0
    )


def _no_command(words: list[str], console: Console) -> int:
    if "--version" in words:
        console.answer({"version": __version__}, [f"git poly version {__version__}"])
    elif not words or "-h" in words or "--help" in words:
        console.answer({"commands": list(COMMANDS)}, overview())
    else:
        raise UsageError(f"no command was given with {words[0]}", "see `git poly -h`")
    return 0


def _external(name: str, args: list[str]) -> NoReturn:
    if "/" not in name and (program := process.which(f"git-poly-{name}")):
        process.replace([program, *args])
    hint = suggest(_FAMILIAR.get(name, name), COMMANDS, "see `git poly -h`")
    if name == "cd":
        hint = "only a shell function can change directory; see `git poly help setup`"
    raise UsageError(f"'{name}' is not a git poly command", hint)


def _current_folder() -> str:
    try:
        return os.getcwd()
    except FileNotFoundError:
        os.chdir("/")
        return "/"
