import argparse
import os

from gitpolytree import text
from gitpolytree.cli.console import Console
from gitpolytree.errors import PolyError
from gitpolytree.ops.context import Context

_STYLES = {"ok": "green", "note": "yellow", "problem": "red", "fixed": "cyan"}


def arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "places", nargs="*", metavar="PATH", help="where a moved clone or worktree is now"
    )
    parser.add_argument("--fix", action="store_true", help="repair moved and half-made sets")
    parser.add_argument(
        "--no-fetch", dest="fetch", action="store_false", help="do not contact the remotes"
    )


def run(args: argparse.Namespace, ctx: Context, console: Console) -> None:
    from gitpolytree.cli.layout import paint, visible
    from gitpolytree.ops.doctor import doctor

    places = [os.path.realpath(os.path.expanduser(place)) for place in args.places]
    findings = doctor(ctx, places, args.fix and not args.dry_run, args.fetch)
    lines = []
    for found in findings:
        if found.level != "ok" or not args.quiet:
            level = paint(f"{found.level:<8}", _STYLES[found.level] if console.colour else "")
            lines.append(
                level + visible(f"{found.subject}: {found.message}").replace("\n", "\n" + " " * 8)
            )
            lines += [f"{'':8}fix: {visible(line)}" for line in found.fix.splitlines()]
    console.answer({"findings": [found._asdict() for found in findings]}, lines)
    if problems := sum(found.level == "problem" for found in findings):
        raise PolyError(f"found {text.count(problems, 'problem')}", "each is listed with its fix")
