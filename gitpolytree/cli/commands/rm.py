"""`git poly rm`."""

import argparse

from gitpolytree import files, text
from gitpolytree.cli import flags, prompts
from gitpolytree.cli.console import Console
from gitpolytree.cli.render import removal as render
from gitpolytree.cli.render.columns import Cell, Style, Styled, columns
from gitpolytree.history.own_work_types import Progress
from gitpolytree.ops import rm
from gitpolytree.removal.assess import Assessment
from gitpolytree.removal.kept_branches import DroppedBranches
from gitpolytree.removal.plan import Removal
from gitpolytree.sets.context import Context
from gitpolytree.sets.model import Record


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "sets",
        nargs="*",
        metavar="SET",
        help="a set's whole name or branch; by default, the one you are in",
    )
    parser.add_argument(
        "--set", action="append", default=[], metavar="SET", help="the same, as an option"
    )
    flags.add_members(parser)
    parser.add_argument(
        "--team", metavar="TEAM", help="remove the team's clean sets, and keep the others"
    )
    parser.add_argument(
        "-f",
        "--force",
        action="store_true",
        help="override the refusals; the work goes to the trash",
    )
    parser.add_argument(
        "--delete-branch",
        action="store_true",
        help="delete unmerged branches too; their commits go to the trash",
    )
    flags.add_removal_flags(parser)


def run(args: argparse.Namespace, ctx: Context, console: Console) -> None:
    def pick() -> list[Record]:
        return prompts.pick_sets(ctx, console, "Remove which sets?", several=True)

    def approve(removals: list[Removal]) -> bool:
        question = f"Move {text.listing(_subject(removal) for removal in removals)} to the trash?"
        return console.approve(question, _details(removals), yes=args.yes)

    request = rm.RmRequest(
        sets=[*args.sets, *args.set],
        repos=args.repo,
        team=args.team,
        force=args.force,
        keep_branch=args.keep_branch,
        delete_branch=args.delete_branch,
        dry_run=args.dry_run,
    )
    result = rm.run(ctx, request, approve, pick)

    console.answer(rm.as_json(result))
    for dropped in result.dropped:
        _show_dropped(console, dropped, dry_run=args.dry_run)
    render.show_verdicts(ctx, console, result.verdicts, dry_run=args.dry_run)
    for removal in result.removals:
        if len(result.removals) > 1:
            console.report({}, [removal.record.name])
        _show(console, removal, dry_run=args.dry_run)
    render.lead_shell_out(ctx, console, [removal.record for removal in result.removals])
    if result.failure:
        raise result.failure


def _details(removals: list[Removal]) -> list[str]:
    rows, risks = [], []
    for removal in removals:
        risks += removal.risks
        for found in removal.checked:
            rows.append([f"{removal.record.name}/{found.name}", _fate(removal, found, done=False)])
    return [*columns(rows), *risks]


def _show(console: Console, removal: Removal, *, dry_run: bool) -> None:
    verb = Styled("would go" if dry_run else "removed", Style.GREEN)
    rows: list[list[Cell]] = []
    for found in removal.checked:
        rows.append([Styled(found.name, Style.BOLD), verb, _fate(removal, found, done=not dry_run)])
    for other in removal.others:
        where = f"another worktree, at {files.shorten(other.path)}"
        rows.append([Styled(other.name, Style.BOLD), verb, where])
    console.report({}, console.columns(rows, "  "))

    if removal.checked and not dry_run:
        undo = text.command("restore", removal.record.name)
        console.note(f"{_subject(removal)} is in the trash; undo: {undo}")
        open_names = {found.name for found in removal.checked if found.progress is Progress.OPEN}
        if removal.whole and open_names - removal.branch_deleted:
            drop = text.command("rm", "--delete-branch", removal.record.name)
            console.note(f"To drop its unmerged branches into the trash too: {drop}")


def _show_dropped(console: Console, dropped: DroppedBranches, *, dry_run: bool) -> None:
    record, names = dropped
    if not names:
        console.report({}, [f"'{record.name}' is in the trash, and has no branch left."])
        return
    verb = "Would delete" if dry_run else "Deleted"
    console.report({}, [f"{verb} the branch {record.branch} in {text.listing(names, 20)}."])
    if not dry_run:
        console.note(f"The trash has its commits; undo: {text.command('restore', record.name)}")


def _subject(removal: Removal) -> str:
    if removal.whole:
        return f"'{removal.record.name}'"
    return f"{text.listing(member.name for member in removal.members)} of '{removal.record.name}'"


def _fate(removal: Removal, found: Assessment, *, done: bool) -> str:
    """What becomes of the member's branch, and of another one that it was switched to."""
    member = found.member
    parts = []
    if found.name in removal.branch_deleted:
        deleted = "deleted" if done else "to be deleted"
        why = _why_kept(found) if found.progress is Progress.OPEN else found.progress
        parts.append(f"branch {member.branch} {deleted} ({why})")
    elif found.tip:
        parts.append(f"branch {member.branch} kept ({_why_kept(found)})")

    checked_out = found.state.changes.branch
    if checked_out and checked_out != member.branch:
        parts.append(f"branch {checked_out} kept")
    return "; ".join(parts)


def _why_kept(found: Assessment) -> str:
    if found.progress is Progress.OPEN:
        return f"{text.count(found.ahead, 'commit')} not merged"
    return found.progress if found.member.made_branch else "it was there before"
