"""git poly report"""

import argparse
import sys

from gitpolytree.cli import flags
from gitpolytree.cli.console import Console
from gitpolytree.ops import report
from gitpolytree.ops.report import ReportRequest
from gitpolytree.sets.context import Context
from gitpolytree.sets.running_agents import AgentState


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    choices = [state.value for state in report.STATES]
    add("state", metavar="STATE", choices=choices, help="working, waiting or done")
    flags.add_set_option(parser)
    add("--before", metavar="TEXT", help="the shell command that the agent is about to run")
    add("--hook", action="store_true", help="read the agent's event as JSON, and never fail")


def run(args: argparse.Namespace, ctx: Context, console: Console) -> None:
    request = ReportRequest(AgentState(args.state), args.set, args.before)
    if args.hook:
        request = request._replace(
            hook_input=b"" if sys.stdin.isatty() else sys.stdin.buffer.read()
        )
    record = report.run(ctx, request)
    if record and console.json:
        console.answer(report.as_json(record))
