"""How `sync` and `pull` report on each member."""

from gitpolytree.cli.console import Console
from gitpolytree.cli.render.columns import Cell, Style, Styled, visible
from gitpolytree.git import refs
from gitpolytree.history import syncing
from gitpolytree.history.stopped_sync import Move, SyncAction
from gitpolytree.history.syncing import SyncResult

_PLANNED = {
    SyncAction.REBASE: "rebase on",
    SyncAction.MERGE: "merge",
    SyncAction.CHECKOUT: "move to",
}
_DONE = {
    SyncAction.REBASE: "rebased on",
    SyncAction.MERGE: "merged",
    SyncAction.CHECKOUT: "moved to",
}


def report(console: Console, result: SyncResult, *, dry_run: bool) -> None:
    """Raises if any member did not finish."""
    console.report(syncing.as_json(result), lines(console, result, dry_run=dry_run))
    if result.failure:
        raise result.failure


def lines(console: Console, result: SyncResult, *, dry_run: bool) -> list[str]:
    rows: list[list[Cell]] = []
    remarks = []
    for move in result.moves:
        rows.append([Styled(move.name, Style.BOLD), _outcome(result, move, dry_run=dry_run)])
        if dry_run or not move.is_due or move.name in result.conflicts:
            remarks += [visible(f"{move.name}: {remark}") for remark in move.remarks]
    return [*console.columns(rows, "  "), *remarks]


def _outcome(result: SyncResult, move: Move, *, dry_run: bool) -> Styled:
    onto = refs.short(move.onto_ref)
    if move.action is SyncAction.CURRENT:
        return Styled("nothing to pull" if move.is_pull else f"up to date with {onto}", Style.DIM)
    if move.action is SyncAction.MERGED:
        return Styled(f"already merged into {onto}", Style.DIM)

    action = move.action
    if move.is_pull and move.start == move.before:
        action = SyncAction.CHECKOUT  # it has no commits of its own to carry along
    if dry_run:
        then = f", then sync with {refs.short(move.then.onto_ref)}" if move.then else ""
        return Styled(f"would {_PLANNED[action]} {onto} {move.onto[:7]}{then}", Style.GREEN)
    if move.after:
        return Styled(f"{_DONE[action]} {onto} {move.onto[:7]}", Style.GREEN)
    return Styled("conflict" if move.name in result.conflicts else "not done", Style.RED)
