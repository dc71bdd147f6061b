"""`git poly doctor`."""

import argparse

from gitpolytree.cli.console import Console
from gitpolytree.cli.render.columns import Style, paint, visible
from gitpolytree.diagnosis.finding import Finding, Level
from gitpolytree.ops import doctor
from gitpolytree.sets.context import Context

_STYLES = {
    Level.OK: Style.GREEN,
    Level.NOTE: Style.YELLOW,
    Level.PROBLEM: Style.RED,
    Level.FIXED: Style.CYAN,
}
_INDENT = " " * 8


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "places", nargs="*", metavar="PATH", help="where a moved clone or worktree is now"
    )
    parser.add_argument(
        "--fix", action="store_true", help="fix moved and half-made sets, and exposed files"
    )
    parser.add_argument(
        "--no-fetch", dest="fetch", action="store_false", help="do not contact the remotes"
    )


def run(args: argparse.Namespace, ctx: Context, console: Console) -> None:
    request = doctor.DoctorRequest(
        args.places, fix=args.fix, fetch=args.fetch, dry_run=args.dry_run
    )
    result = doctor.run(ctx, request)

    lines = []
    for finding in result.findings:
        if finding.level is not Level.OK or not args.quiet:
            lines += _lines(console, finding)
    console.answer(doctor.as_json(result), lines)
    if result.failure:
        raise result.failure


def _lines(console: Console, finding: Finding) -> list[str]:
    level = paint(
        finding.level.ljust(len(_INDENT)), _STYLES[finding.level] if console.colour else None
    )
    message = visible(f"{finding.subject}: {finding.message}").replace("\n", f"\n{_INDENT}")
    fixes = [f"{_INDENT}fix: {visible(line)}" for line in finding.fix.splitlines()]
    return [level + message, *fixes]
