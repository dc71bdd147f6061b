"""How `rm` and `prune` report."""

import os
import shlex
from collections.abc import Callable, Sequence
from typing import TYPE_CHECKING

from gitpolytree import files, text
from gitpolytree.cli.console import Console
from gitpolytree.cli.layout import Cell, Styled, columns
from gitpolytree.errors import combine
from gitpolytree.model import Record
from gitpolytree.ops.context import Context

if TYPE_CHECKING:
    from gitpolytree.ops.prune import Verdict


def leave(ctx: Context, console: Console, removed: Sequence[Record]) -> None:
    """A shell that stood in a removed folder is now in the trash."""
    for record in removed if not os.path.exists(ctx.cwd) else ():
        inside = [m for m in record.members if files.is_within(ctx.cwd, m.path)]
        if inside or (record.path and files.is_within(ctx.cwd, record.path)):
            from gitpolytree.cli.launching import send_shell_to

            clone = (inside or record.members)[0].source
            if not send_shell_to(clone):
                way_out = "exit" if "POLY_SUBSHELL" in os.environ else f"cd {shlex.quote(clone)}"
                console.note(f"this shell is still in the removed folder; leave it: {way_out}")


def approver(console: Console, yes: bool) -> "Callable[[list[Verdict]], bool]":
    def approve(going: "list[Verdict]") -> bool:
        details = columns([[verdict.record.name, verdict.why] for verdict in going])
        return console.approve(yes, f"Move {text.count(len(going), 'set')} to the trash?", details)

    return approve


def report(ctx: Context, console: Console, verdicts: "list[Verdict]", dry_run: bool) -> None:
    from gitpolytree import schema

    goes, stays = ("would go", "stays") if dry_run else ("removed", "kept")
    rows: list[list[Cell]] = [
        [
            Styled(v.record.name, "bold"),
            Styled(goes, "green") if v.goes else Styled(stays, "dim"),
            v.why,
        ]
        for v in verdicts
    ]
    console.report(schema.judged(verdicts), console.columns(rows))
    if not dry_run and (gone := [verdict.record for verdict in verdicts if verdict.goes]):
        console.note(
            f"They are in the trash; bring one back: {text.command('restore', gone[0].name)}"
        )
        leave(ctx, console, gone)
    if failures := [verdict.failure for verdict in verdicts if verdict.failure]:
        raise combine(failures)
