"""What `new`, `link` and `demo` share: the launch flags, and running a launch in this terminal."""

import argparse
import os
import shlex
import sys
from typing import TYPE_CHECKING

from gitpolytree import files, process
from gitpolytree.cli.console import Console
from gitpolytree.cli.parsing import add_setup_flags
from gitpolytree.config.keys import SANDBOXES
from gitpolytree.errors import NotFoundError, UsageError
from gitpolytree.model import Launch, Record

if TYPE_CHECKING:
    from gitpolytree.ops.context import Context
    from gitpolytree.ops.launch import Options

_IN_OUR_SHELL = "POLY_SUBSHELL"
_CD_FILE = "POLY_CD_FILE"


def add_flags(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("--host", metavar="MEMBER", help="the member that the agent starts in")
    add("--agent", metavar="AGENT", help="claude, codex, gemini, copilot, opencode or your own")
    add("--prompt", metavar="TEXT", help="the agent's first message")
    add("--resume", action="store_true", help="continue the agent's last conversation")
    add("--fork", action="store_true", help="continue a copy of that conversation")
    add("--fork-from", help=argparse.SUPPRESS)
    add("--terminal", metavar="TERMINAL", help="inline, auto, a terminal's name, or a command")
    add(
        "--sandbox",
        metavar="KIND",
        type=str.lower,
        choices=SANDBOXES,
        help="none, os, docker or podman",
    )
    add(
        "--subshell",
        action=argparse.BooleanOptionalAction,
        help="land in a shell when the agent exits",
    )
    add("--print", action="store_true", help="show the launch command instead of running it")
    add_setup_flags(parser)


def options_from(args: argparse.Namespace) -> "Options":
    from gitpolytree.ops.launch import Options

    if args.resume and args.fork:
        raise UsageError("--resume and --fork exclude each other", "--fork resumes too, in a copy")
    return Options(
        **{name: getattr(args, name) for name in Options._fields[:-1]}, args=(*args.trailing,)
    )


def send_shell_to(path: str) -> bool:
    """Tell the `poly` shell function where to go, if it is what started us."""
    if target := os.environ.pop(_CD_FILE, None):
        with open(target, "wb") as file:
            file.write(os.fsencode(f"{path}\n"))
    return bool(target)


def command_line(launch: Launch) -> str:
    words = [f"{name}={shlex.quote(value)}" for name, value in launch.env.items()]
    if launch.inherit is not None:
        words = ["env -i", *(f'{name}="${name}"' for name in launch.inherit), *words]
    return f"cd {shlex.quote(launch.cwd)} && {' '.join(words)} {shlex.join(launch.argv)}"


def show(ctx: "Context", console: Console, record: Record, options: "Options") -> None:
    from gitpolytree.ops import boxes, launch

    planned = launch.plan(ctx, record, options, run=False)
    with boxes.Entry(ctx, record, planned.sandbox, planned.agent) as box:
        wrapped = box.wrap(planned.launch, os.isatty(0))
    console.answer(
        {"launch": {"argv": wrapped.argv, "env": wrapped.env, "cwd": wrapped.cwd}},
        [command_line(wrapped)],
    )


def start(ctx: "Context", console: Console, record: Record, options: "Options") -> int:
    from gitpolytree.ops import boxes, launch, link
    from gitpolytree.provision.commands import without_virtualenv
    from gitpolytree.sets import live

    if terminal := link.terminal_for(ctx, record, options):
        console.note(link.open_window(ctx, record, options, terminal))
        return 0
    planned = launch.plan(ctx, record, options)
    moved = send_shell_to(planned.launch.cwd)
    link.last_steps(ctx, record, options)
    for line in planned.summary:
        console.note(line)
    choices = (options.subshell, False if moved else record.subshell, ctx.config.flag("subshell"))
    stay = next(c for c in choices if c is not None) and console.interactive and sys.stdout.isatty()
    program, *arguments = planned.launch.argv
    if stay and _IN_OUR_SHELL in os.environ:
        stay = False
        if not files.is_within(ctx.cwd, planned.launch.cwd):
            console.note(
                f"this shell stays where it is; to follow: cd {shlex.quote(planned.launch.cwd)}"
            )
    if planned.sandbox == "none" and not stay:
        live.register(record, os.getpid(), planned.agent.name)
        process.replace(
            [process.which(program) or program, *arguments],
            planned.launch.cwd,
            {**without_virtualenv(), **planned.launch.env},
        )
    with boxes.Entry(ctx, record, planned.sandbox, planned.agent) as box:
        found = program if box.is_container else process.which(program) or program
        wrapped = box.wrap(
            planned.launch._replace(argv=[found, *arguments]),
            os.isatty(0) and sys.stdout.isatty(),
        )
        env = {**without_virtualenv(), "PWD": wrapped.cwd, **wrapped.env}
        code = process.attach(
            wrapped.argv,
            cwd=wrapped.cwd,
            env=env,
            inherit=wrapped.inherit,
            started=lambda pid: live.register(record, pid, planned.agent.name),
        )
    if stay and code not in (129, 143):  # not when the terminal has gone, or we were told to stop
        enter_shell(console, record, planned.launch.cwd)
    return code


def enter_shell(console: Console, record: Record, cwd: str) -> None:
    from gitpolytree.provision.commands import without_virtualenv

    if not os.path.isdir(cwd):
        return
    console.note(f"You are in a shell in {files.shorten(cwd)}; `exit` leaves it.")
    env = {**without_virtualenv(), **record.environment(), _IN_OUR_SHELL: "1", "PWD": cwd}
    for shell in filter(
        None, map(process.which, (os.environ.get("SHELL") or "bash", "bash", "sh"))
    ):
        try:
            process.attach([shell], cwd=cwd, env=env | {"SHELL": shell})
            return
        except (OSError, NotFoundError):
            console.warn(f"cannot run the shell {shell}")
