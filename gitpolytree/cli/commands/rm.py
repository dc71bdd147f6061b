import argparse
from typing import TYPE_CHECKING

from gitpolytree import text
from gitpolytree.cli import parsing
from gitpolytree.cli.console import Console
from gitpolytree.cli.layout import Cell, Styled, columns
from gitpolytree.errors import RefusedError, UsageError
from gitpolytree.ops.context import Context

if TYPE_CHECKING:
    from gitpolytree.ops.remove import Removal
    from gitpolytree.sets.assess import Assessment


def arguments(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add(
        "sets",
        nargs="*",
        metavar="SET",
        help="a set's whole name or branch; by default, the one you are in",
    )
    add(
        "-r",
        "--repo",
        action="append",
        default=[],
        metavar="MEMBER",
        help="drop only this member; repeats",
    )
    add("--team", metavar="TEAM", help="remove the team's clean sets, and keep the others")
    add(
        "-f",
        "--force",
        action="store_true",
        help="override the refusals; the work goes to the trash",
    )
    parsing.add_removal_flags(parser)


def run(args: argparse.Namespace, ctx: Context, console: Console) -> None:
    from gitpolytree.cli import removing
    from gitpolytree.ops import lookup, remove

    if args.team and (args.sets or args.repo):
        raise UsageError("--team takes whole sets, and no names", "give one or the other")
    if args.team and not args.force:
        _release_team(args, ctx, console)
        return
    if args.team or args.sets:
        records = (
            lookup.team(ctx, args.team)
            if args.team
            else [lookup.find(ctx, word, exact=True) for word in args.sets]
        )
    else:
        from gitpolytree.cli import pickers

        records = pickers.sets(ctx, console, "Remove which sets?", several=True)

    def approve(removals: "list[Removal]") -> bool:
        rows = [
            [f"{r.record.name}/{a.name}", _branch(r, a, done=False)]
            for r in removals
            for a in r.checked
        ]
        details = (
            [] if args.yes else [*columns(rows), *(risk for r in removals for risk in r.risks)]
        )
        return console.approve(
            args.yes, f"Move {text.listing(map(_subject, removals))} to the trash?", details
        )

    removals = remove.remove(
        ctx, records, approve, args.repo, args.force, args.keep_branch, args.dry_run
    )
    if args.json:
        from gitpolytree import schema

        console.answer(schema.removed(removals))
    for removal in removals:
        verb = Styled("would go" if args.dry_run else "removed", "green")
        rows: list[list[Cell]] = [
            [Styled(a.name, "bold"), verb, _branch(removal, a, not args.dry_run)]
            for a in removal.checked
        ]
        console.report(
            {},
            [*([removal.record.name] if len(removals) > 1 else []), *console.columns(rows, "  ")],
        )
        if removal.checked and not args.dry_run:
            console.note(
                f"{_subject(removal)} is in the trash; undo: "
                f"{text.command('restore', removal.record.name)}"
            )
    removing.leave(ctx, console, [removal.record for removal in removals])


def _subject(removal: "Removal") -> str:
    members = "" if removal.whole else f"{text.listing(a.name for a in removal.checked)} of "
    return f"{members}'{removal.record.name}'"


def _branch(removal: "Removal", found: "Assessment", done: bool) -> str:
    member, state = found.member, found.progress.state
    on = found.glance.changes.branch
    other = f"branch {on} kept" if on and on != member.branch else ""
    if not found.tip:
        return other
    why = f"{text.count(found.progress.ahead, 'commit')} not merged" if state == "open" else state
    if found.name in removal.branch_deleted:
        fate = "deleted" if done else "to be deleted"
    else:
        fate, why = "kept", why if state == "open" or member.made_branch else "it was there before"
    return "; ".join(filter(None, [f"branch {member.branch} {fate} ({why})", other]))


def _release_team(args: argparse.Namespace, ctx: Context, console: Console) -> None:
    from gitpolytree.cli import removing
    from gitpolytree.ops import lookup, prune, remove

    approve = removing.approver(console, args.yes)
    verdicts = prune.release(
        ctx,
        lookup.team(ctx, args.team),
        lambda _: (True, "clean"),
        approve,
        args.keep_branch,
        args.dry_run,
    )
    if not args.dry_run:
        remove.start_sweeper(ctx)
    removing.report(ctx, console, verdicts, args.dry_run)
    if kept := [verdict.record.name for verdict in verdicts if not verdict.goes]:
        raise RefusedError(
            f"kept {text.listing(kept)} of the team '{args.team}'",
            "finish that work, or add --force",
        )
