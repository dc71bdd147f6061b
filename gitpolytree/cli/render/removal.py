"""How `rm` and `prune` report."""

import os
import shlex
from collections.abc import Sequence

from gitpolytree import files, text
from gitpolytree.cli.console import Console
from gitpolytree.cli.render.columns import Cell, Style, Styled
from gitpolytree.removal.verdicts import Verdict
from gitpolytree.sets.context import Context
from gitpolytree.sets.model import Record


def show_verdicts(
    ctx: Context, console: Console, verdicts: Sequence[Verdict], *, dry_run: bool
) -> None:
    goes = Styled("would go" if dry_run else "removed", Style.GREEN)
    stays = Styled("stays" if dry_run else "kept", Style.DIM)
    rows: list[list[Cell]] = []
    for verdict in verdicts:
        name = Styled(verdict.record.name, Style.BOLD)
        rows.append([name, goes if verdict.goes else stays, verdict.why])
    console.report({}, console.columns(rows))

    gone = [verdict.record for verdict in verdicts if verdict.goes]
    if gone and not dry_run:
        restore = text.command("restore", gone[0].name)
        if len(gone) == 1:
            console.note(f"'{gone[0].name}' is in the trash; undo: {restore}")
        else:
            console.note(f"The removed sets are in the trash; bring one back: {restore}")
        lead_shell_out(ctx, console, gone)


def lead_shell_out(ctx: Context, console: Console, removed: Sequence[Record]) -> None:
    """A shell that stood in a removed folder is now in the trash."""
    if os.path.exists(ctx.cwd):
        return
    for record in removed:
        around = [member for member in record.members if files.is_within(ctx.cwd, member.path)]
        if not around and not files.is_within(ctx.cwd, record.paths.folder):
            continue
        clone = (around or record.members)[0].clone
        if not console.send_shell_to(clone):
            way_out = "exit" if "POLY_SUBSHELL" in os.environ else f"cd {shlex.quote(clone)}"
            console.note(f"this shell is still in the removed folder; leave it: {way_out}")
