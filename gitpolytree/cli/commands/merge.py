"""git poly merge"""

import argparse
from collections.abc import Sequence

from gitpolytree import text
from gitpolytree.cli import flags
from gitpolytree.cli.console import Console
from gitpolytree.cli.render.columns import Cell, Style, Styled, columns
from gitpolytree.git import refs
from gitpolytree.landing.steps import LandingAction, Step
from gitpolytree.ops import merge
from gitpolytree.sets.context import Context

_NOTHING_TO_LAND = {LandingAction.UNTOUCHED: "no commits", LandingAction.MERGED: "already merged"}
_DONE = {
    LandingAction.MERGE: "merged",
    LandingAction.SQUASH: "squashed",
    LandingAction.REBASE: "rebased",
    LandingAction.FAST_FORWARD: "fast-forwarded",
}


def add_arguments(parser: argparse.ArgumentParser) -> None:
    flags.add_set(parser)
    parser.add_argument("--squash", action="store_true", help="land each member as one commit")
    parser.add_argument(
        "--rebase", action="store_true", help="have the forge put the commits on top of the base"
    )
    parser.add_argument(
        "--direct", action="store_true", help="fast-forward each base, without pull requests"
    )
    parser.add_argument(
        "-y", "--yes", action="store_true", help="skip the question; required without a terminal"
    )


def run(args: argparse.Namespace, ctx: Context, console: Console) -> None:
    def approve(steps: Sequence[Step]) -> bool:
        due = text.count(sum(step.is_due for step in steps), "repo")
        plan = columns([[step.name, _planned(step)] for step in steps])
        return console.approve(f"Merge {due}, in this order?", plan, yes=args.yes)

    request = merge.MergeRequest(
        args.set, squash=args.squash, rebase=args.rebase, direct=args.direct, dry_run=args.dry_run
    )
    result = merge.run(ctx, request, approve)

    rows: list[list[Cell]] = [
        [Styled(step.name, Style.BOLD), _outcome(step, dry_run=args.dry_run)]
        for step in result.steps
    ]
    console.report(merge.as_json(result), console.columns(rows, "  "))
    if result.failure:
        raise result.failure
    if all(step.action is LandingAction.UNTOUCHED for step in result.steps):
        console.note("There is nothing to merge.")
    elif not args.dry_run:
        console.note(f"next: {text.command('rm', result.record.name)}")


def _what(step: Step) -> str:
    what = f"#{step.pull.number}" if step.pull else text.count(step.work.ahead, "commit")
    return f"{what} into {refs.short(step.target)}"


def _planned(step: Step) -> str:
    if step.action is LandingAction.WAIT:
        return "waits: it pins an old library" if step.pins else "waits"
    return _NOTHING_TO_LAND.get(step.action) or f"{step.action} {_what(step)}"


def _outcome(step: Step, *, dry_run: bool) -> Styled:
    if not step.is_due:
        return Styled(
            _planned(step), Style.YELLOW if step.action is LandingAction.WAIT else Style.DIM
        )
    if dry_run:
        return Styled(f"would {_planned(step)}", Style.GREEN)
    if not step.landed:
        return Styled("not merged", Style.RED)
    return Styled(f"{_DONE[step.action]} {_what(step)}", Style.GREEN)
