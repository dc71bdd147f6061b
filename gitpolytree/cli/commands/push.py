import argparse

from gitpolytree.cli import parsing
from gitpolytree.cli.console import Console
from gitpolytree.cli.layout import Cell, Styled
from gitpolytree.errors import UsageError
from gitpolytree.ops.context import Context

_SKIPPED = {"untouched": "no commits", "merged": "already merged", "current": "up to date"}
_KINDS = {"new": " (new branch)", "update": "", "force": " (rebased, with a lease)"}


def arguments(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    parsing.add_set(parser)
    add("--allow-dirty", action="store_true", help="push although there are uncommitted changes")
    add("--pr", action="store_true", help="open one linked pull request per changed repo")
    add("--title", metavar="TEXT", help="the title of new pull requests")
    add("--body", metavar="TEXT", help="the description of new pull requests")
    add("--draft", action="store_true", help="open them as drafts")


def run(args: argparse.Namespace, ctx: Context, console: Console) -> None:
    from gitpolytree import schema
    from gitpolytree.ops.push import PullText, push

    if not args.pr and (args.title or args.body or args.draft):
        raise UsageError("--title, --body and --draft describe pull requests", "add --pr")
    result = push(
        ctx,
        args.set,
        args.allow_dirty,
        PullText(args.title, args.body, args.draft) if args.pr else None,
        args.dry_run,
    )
    rows: list[list[Cell]] = []
    for each in result.pushes:
        if each.action in _SKIPPED:
            outcome = Styled(_SKIPPED[each.action], "dim")
        elif each.done or args.dry_run:
            outcome = Styled(
                f"{'pushed' if each.done else 'would push'} {each.target}{_KINDS[each.action]}",
                "green",
            )
        else:
            outcome = Styled("not pushed", "red")
        opens = args.dry_run and args.pr and not each.skipped
        rows.append(
            [Styled(each.name, "bold"), outcome, "and open or link its pull request" * opens]
        )
    # Addresses stand on lines of their own, so that they are never wrapped.
    console.report(schema.pushed(result), [*console.columns(rows, "  "), *result.pulls.values()])
    if result.failure:
        raise result.failure
