"""What `new`, `link` and `demo` share: the flags of a launch, and showing or starting one."""

import argparse
import shlex

from gitpolytree.cli import flags
from gitpolytree.cli.console import Console
from gitpolytree.config.keys import Sandbox
from gitpolytree.launch import shell, starting
from gitpolytree.launch.options import LaunchOptions
from gitpolytree.process import Launch
from gitpolytree.sets.context import Context
from gitpolytree.sets.model import Record


def add_flags(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("--host", metavar="MEMBER", help="the member that the agent starts in")
    add("--agent", metavar="AGENT", help="claude, codex, gemini, copilot, opencode or your own")
    add("--prompt", metavar="TEXT", help="the agent's first message")
    add("--resume", action="store_true", help="continue the agent's last conversation")
    add("--fork", action="store_true", help="continue a copy of that conversation")
    add("--headless", action="store_true", help="run the prompt to its end, with no terminal")
    # With these three we hand a launch on to another process.
    add("--fork-from", help=argparse.SUPPRESS)
    add("--knows-of-others", action="store_true", help=argparse.SUPPRESS)
    add("--only-if-first", action="store_true", help=argparse.SUPPRESS)
    add("--terminal", metavar="TERMINAL", help="inline, auto, a terminal's name, or a command")
    add(
        "--sandbox",
        metavar="KIND",
        type=str.lower,
        choices=[kind.value for kind in Sandbox],
        help="none, os, docker or podman",
    )
    add(
        "--subshell",
        action=argparse.BooleanOptionalAction,
        help="open a shell when the agent exits",
    )
    add("--print", action="store_true", help="show the launch command instead of running it")
    flags.add_setup_flags(parser)


def options_from(args: argparse.Namespace) -> LaunchOptions:
    return LaunchOptions(
        host=args.host,
        agent=args.agent,
        prompt=args.prompt,
        resume=args.resume,
        fork=args.fork,
        fork_from=args.fork_from,
        terminal=args.terminal,
        sandbox=Sandbox(args.sandbox) if args.sandbox else None,
        trust=args.trust,
        subshell=args.subshell,
        args=tuple(args.trailing),
        headless=args.headless,
        knows_of_others=args.knows_of_others,
        only_if_first=args.only_if_first,
    )


def command_line(launch: Launch) -> str:
    """The launch as a shell command. Inherited variables are named, so that no key is shown."""
    words = []
    if launch.inherit is not None:
        words.append("env -i")
        words += [f'{name}="${name}"' for name in launch.inherit]
    words += [f"{name}={shlex.quote(value)}" for name, value in launch.env.items()]
    words.append(shlex.join(launch.argv))
    return f"cd {shlex.quote(launch.cwd)} && {' '.join(words)}"


def show(ctx: Context, console: Console, record: Record, options: LaunchOptions) -> None:
    launch = starting.describe(ctx, record, options)
    console.answer(starting.as_json(launch), [command_line(launch)])


def start(ctx: Context, console: Console, record: Record, options: LaunchOptions) -> int:
    return starting.start(ctx, record, options, console.send_shell_to)


def enter_shell(console: Console, record: Record, cwd: str) -> None:
    shell.enter(console, record, cwd)
