"""Saying so when agents do not start in the repo that the user has configured."""

from gitpolytree.sets.context import Context
from gitpolytree.sets.model import Record


def note_stand_in(ctx: Context, record: Record) -> None:
    """For a set whose host we chose, and not the user. The host decides which rules agents read."""
    wanted = ctx.config.get("host")
    if not wanted or wanted.casefold() == record.host.casefold():
        return
    ctx.events.note(
        f"poly.host is {wanted}, but '{record.name}' has no writable worktree of it. "
        f"Agents start in {record.host}; --host chooses another member."
    )
