"""git poly demo"""

import argparse
import os
import shlex
import sys

from gitpolytree.agents import registry
from gitpolytree.cli import launching
from gitpolytree.cli.console import Console
from gitpolytree.cli.render import joined
from gitpolytree.launch.options import LaunchOptions
from gitpolytree.ops import demo, new
from gitpolytree.ops.demo import DemoRequest
from gitpolytree.ops.new import NewRequest
from gitpolytree.sets.context import Context
from gitpolytree.sets.model import Record

_THINGS_TO_TRY = """\
Run `git poly dev`, open its URL, edit pricing/pricing.py in the set, and reload the page.
Also try: git poly status, git poly diff, git poly undo, git poly rm, git poly restore."""


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "--agent", metavar="AGENT", help="the agent to launch; by default, the first installed"
    )
    parser.add_argument(
        "--no-launch",
        dest="launch",
        action="store_false",
        help="open a shell, even if there is an agent",
    )


def run(args: argparse.Namespace, ctx: Context, console: Console) -> int:
    has_terminal = console.interactive and sys.stdout.isatty()
    request = DemoRequest(agent=args.agent, launch=args.launch, has_terminal=has_terminal)
    samples = demo.run(request)
    console.note(f"Made three sample repos in {samples.folder}; delete it when you are done.")

    # From here on, we and all that we start see only the demo's config.
    os.environ.update(samples.env)
    # This makes `git poly` work in the demo's shell, also when we run from a checkout.
    our_folder = os.path.dirname(os.path.abspath(sys.argv[0]))
    os.environ["PATH"] = os.pathsep.join([our_folder, *os.get_exec_path()])
    ctx = Context(samples.folder, console, args.jobs)

    console.note(f"$ git poly new {demo.SET_NAME}")
    result = new.run(ctx, NewRequest(demo.SET_NAME))
    joined.report(console, result.joined)
    if result.failure:
        raise result.failure

    record = result.record
    if not has_terminal:
        variables = shlex.join(f"{name}={value}" for name, value in samples.env.items())
        go_there = f"cd {shlex.quote(record.members[0].path)} && export {variables}"
        console.note(f"To try it, run this in a spare shell: {go_there}")
        console.answer({}, [member.path for member in record.members])
        return 0
    console.note(_THINGS_TO_TRY)
    try:
        return _enter(ctx, console, record, request)
    finally:
        if demo.stop_servers(ctx):
            console.note("The demo's servers were stopped.")


def _enter(ctx: Context, console: Console, record: Record, request: DemoRequest) -> int:
    if request.launch and (request.agent or any(registry.installed(ctx.config))):
        options = LaunchOptions(agent=request.agent, subshell=True)
        return launching.start(ctx, console, record, options)
    launching.enter_shell(console, record, record.members[0].path)
    return 0
