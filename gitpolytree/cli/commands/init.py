"""git poly init"""

import argparse
import shlex

from gitpolytree import files, text
from gitpolytree.cli.console import Console
from gitpolytree.cli.render.columns import Cell, Style, Styled, visible
from gitpolytree.ops import init
from gitpolytree.ops.init import InitRequest, InitResult
from gitpolytree.sets.context import Context


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("folders", nargs="*", metavar="DIR", help="where the clones are; by default, here")
    add(
        "--from", dest="from_file", metavar="FILE", help="take a team's set-up, and clone its repos"
    )
    add("--from-polytree", action="store_true", help="import polytree's config.toml instead")
    add("--file", metavar="FILE", help="write to this file, not the global git config")
    add("-y", "--yes", action="store_true", help="skip the question; required without a terminal")


def run(args: argparse.Namespace, ctx: Context, console: Console) -> None:
    request = InitRequest(
        args.folders,
        from_polytree=args.from_polytree,
        from_file=args.from_file,
        file=args.file,
        yes=args.yes,
        dry_run=args.dry_run,
    )

    def approve(plan: InitResult) -> bool:
        console.answer({}, _in_full(plan))
        question = "Take this set-up? The commands in it will run on this machine."
        return console.approve(question, (), yes=False)

    result = init.run(ctx, request, approve)
    if not request.from_file:
        rows: list[list[Cell]] = [
            [Styled(each.key, Style.BOLD), files.shorten(each.value)] for each in result.changes
        ]
        console.report(init.as_json(result), console.columns(rows, "  "))
    elif request.yes or request.dry_run:
        console.report(init.as_json(result), _in_full(result))
    else:
        console.report(init.as_json(result), [])
    _say_what_is_next(console, request, result)


def _in_full(plan: InitResult) -> list[str]:
    """A table would cut a long command short, and its end could be the part that matters."""
    lines = [f"  clone {repo.url} into {files.shorten(repo.path)}" for repo in plan.clones]
    lines += [f"  {change.key} = {change.value}" for change in plan.changes]
    return [visible(line.replace("\n", "\\n")) for line in lines]


def _say_what_is_next(console: Console, request: InitRequest, result: InitResult) -> None:
    if not result.changes and not result.clones:
        console.note(f"All of that is in {request.file or 'git config'} already.")
    elif not request.dry_run:
        cloned = f"Cloned {text.count(len(result.clones), 'repo')}. " if result.clones else ""
        next_step = "" if result.unread_file else " Next: git poly new NAME"
        console.note(f"{cloned}Written to {request.file or 'your global git config'}.{next_step}")
    if result.unread_file:
        words = ["git", "config", "--global", "--add", "include.path", result.unread_file]
        console.note(f"Git does not read that file here. To use it: {shlex.join(words)}")
