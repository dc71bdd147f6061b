"""git poly undo"""

import argparse
import time

from gitpolytree import text
from gitpolytree.cli import flags
from gitpolytree.cli.console import Console
from gitpolytree.cli.render.columns import Cell, Style, Styled
from gitpolytree.ops import undo
from gitpolytree.ops.undo import CheckpointList, UndoResult
from gitpolytree.sets.context import Context


def add_arguments(parser: argparse.ArgumentParser) -> None:
    flags.add_set(parser)
    flags.add_members(parser)
    parser.add_argument("--list", action="store_true", help="show the checkpoints, newest first")
    parser.add_argument("--to", metavar="CHECKPOINT", help="go to this checkpoint")


def run(args: argparse.Namespace, ctx: Context, console: Console) -> None:
    request = undo.UndoRequest(args.set, args.repo, args.to, dry_run=args.dry_run)
    if args.list:
        _show_list(ctx, console, undo.list_checkpoints(ctx, request))
    else:
        _report(console, undo.run(ctx, request), dry_run=args.dry_run)


def _show_list(ctx: Context, console: Console, result: CheckpointList) -> None:
    rows: list[list[Cell]] = []
    for checkpoint in result.checkpoints:
        age = Styled(text.age(time.time() - checkpoint.time), Style.DIM)
        changes = f"{text.count(checkpoint.changes, 'file')} changed"
        rows.append(
            [Styled(checkpoint.id, Style.BOLD), age, changes, f"before {checkpoint.reason}"]
        )
    console.long_answer(ctx.config.cwd, undo.list_as_json(result), console.columns(rows))
    if not rows:
        console.note("There are no checkpoints yet. One is taken before each sync and launch.")


def _report(console: Console, result: UndoResult, *, dry_run: bool) -> None:
    checkpoint = result.checkpoint
    if not result.members:
        console.report(undo.as_json(result), [f"The set is as checkpoint {checkpoint.id} has it."])
        return

    rows: list[list[Cell]] = []
    for each in result.members:
        if each.before == each.after:
            where = f"stays at {each.after[:7]}"
        else:
            where = f"from {each.before[:7]} to {each.after[:7]}"
        files = text.count(each.file_count, "file")
        rows.append([Styled(each.name, Style.BOLD), Styled(where, Style.GREEN), files])
    verb = "Would go back to" if dry_run else "Back at"
    heading = f"{verb} checkpoint {checkpoint.id}, from before {checkpoint.reason}:"
    console.report(undo.as_json(result), [heading, *console.columns(rows, "  ")])

    for each in result.members:
        if each.pushed_count:
            pushed = text.count(each.pushed_count, "pushed commit")
            console.warn(f"{each.name}: undo is local, so the remote keeps {pushed}")
    if result.redo:
        redo = text.command("undo", result.record.name, "--to", result.redo)
        console.note(f"To take this back: {redo}")
