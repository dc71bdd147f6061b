import argparse
import os
import sys

from gitpolytree.cli.console import Console
from gitpolytree.ops.context import Context

_TRY = """\
Things to try: git poly status, git poly run -- git log, git poly add docs,
git poly diff, git poly rm, git poly restore."""


def arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "--agent", metavar="AGENT", help="the agent to launch; by default, the first installed"
    )
    parser.add_argument(
        "--no-launch",
        dest="launch",
        action="store_false",
        help="land in a shell, even if there is an agent",
    )


def run(args: argparse.Namespace, ctx: Context, console: Console) -> int:
    from gitpolytree.agents import table
    from gitpolytree.cli import joining, launching
    from gitpolytree.ops import demo, launch, new
    from gitpolytree.ops.join import Terms

    folder, env = demo.create()
    # So that `git poly` works in the demo's shell, also when this is a checkout's copy.
    os.environ.update(
        env, PATH=f"{os.path.dirname(os.path.abspath(sys.argv[0]))}{os.pathsep}{os.environ['PATH']}"
    )
    console.note(
        f"Made three sample repos in {folder}; delete it when you are done.\n"
        "$ git poly new checkout-redesign"
    )
    ctx = Context(folder, console, args.jobs)
    joined = new.new(ctx, new.Request("checkout-redesign"), Terms())
    joining.report(console, joined, dry_run=False)
    record = joined.record
    if not (console.interactive and sys.stdout.isatty()):
        console.answer({}, [member.path for member in record.members])
        return 0
    console.note(_TRY)
    if args.launch and (args.agent or next(table.installed(ctx.config), None)):
        return launching.start(
            ctx, console, record, launch.Options(agent=args.agent, subshell=True)
        )
    launching.enter_shell(console, record, record.members[0].path)
    return 0
