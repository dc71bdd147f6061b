"""Choosing the member that agents start in."""

from gitpolytree.sets.context import Context
from gitpolytree.sets.model import Record


def default(ctx: Context, record: Record) -> str:
    """poly.host if the set has that repo, and otherwise its first writable member."""
    names = [member.name for member in record.writable or record.members]
    preferred = ctx.config.get("host").casefold()
    return next((name for name in names if name.casefold() == preferred), names[0])


def note_stand_in(ctx: Context, record: Record) -> None:
    """For a set whose host we chose, and not the user. The host decides which rules agents read."""
    wanted = ctx.config.get("host")
    if not wanted or wanted.casefold() == record.host.casefold():
        return
    ctx.events.note(
        f"poly.host is {wanted}, but '{record.name}' has no writable worktree of it. "
        f"Agents start in {record.host}; --host chooses another member."
    )
