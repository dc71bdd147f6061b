"""Opening a set in order to change it: with its lock held, and any crash cleared up first."""

from collections.abc import Iterator
from contextlib import ExitStack, contextmanager

from gitpolytree import text
from gitpolytree.access import reading
from gitpolytree.errors import InterruptError, NotFoundError, PolyError, RefusedError
from gitpolytree.git import version
from gitpolytree.history import returning, syncing
from gitpolytree.sets import (
    journal,
    lookup,
    placed_files,
    renaming,
    running_agents,
    sandbox_state,
    undo_creation,
)
from gitpolytree.sets.context import Context
from gitpolytree.sets.journal import Journal
from gitpolytree.sets.model import Record
from gitpolytree.sets.paths import fold
from gitpolytree.sets.taking import cleaning
from gitpolytree.sets.trash import recovery as trash_recovery


@contextmanager
def changing(ctx: Context, *keys: str, dry_run: bool = False) -> Iterator[list[Journal]]:
    """Lock these sets. Yields the journals of the interrupted changes that were cleared up."""
    version.require_supported()
    if dry_run:
        yield []
        return

    # Every command locks in the same order, so that two cannot wait for each other.
    new_keys = sorted({key for key in keys if not ctx.holds_lock(key)}, key=fold)
    with ExitStack() as held:
        for key in new_keys:
            held.enter_context(ctx.locked(key))
        found = (journal.read(ctx.store, key) for key in new_keys)
        interrupted = [entry for entry in found if entry]
        for entry in interrupted:
            outcome = _recover(ctx, entry)
            journal.end(ctx.store, entry.record)
            ctx.events.warn(f"{entry.record.name}: {outcome}")
        yield interrupted


def _recover(ctx: Context, entry: Journal) -> str:
    """Finish or undo the change. Returns which, in words."""
    match entry:
        case journal.Creating():
            return undo_creation.recover(ctx, entry)
        case journal.Taking():
            return cleaning.recover(ctx, entry.record)
        case journal.Renaming():
            return renaming.recover(ctx, entry)
        case journal.Removing() | journal.Restoring():
            return trash_recovery.recover(ctx, entry)
        case journal.Syncing():
            return syncing.recover(ctx, entry)
        case journal.Returning():
            return returning.recover(ctx, entry)


def recover_all(ctx: Context) -> list[Journal]:
    """Clear up every interrupted change. Trouble with one set does not hold up the others."""
    recovered = []
    for key in ctx.store.interrupted():
        try:
            with changing(ctx, key) as interrupted:
                recovered += interrupted
        except InterruptError:
            raise
        except PolyError as problem:
            ctx.warn_once(problem.about(key).message)
    return recovered


@contextmanager
def changing_set(ctx: Context, word: str | None, *, dry_run: bool = False) -> Iterator[Record]:
    """The named set, up to date and with every member in working order."""
    found = lookup.find(ctx, word)
    with changing(ctx, found.key, dry_run=dry_run):
        lookup.require_complete(ctx, found)
        record = lookup.reload(ctx, found)
        if not record:
            hint = f"make it again: {text.command('new', found.name)}"
            raise NotFoundError(f"'{found.name}' is gone", hint)
        lookup.require_healthy(record, record.members)
        if not dry_run:
            for member in record.writable:
                placed_files.keep_ignored(record, member)
        yield reading.up_to_date(ctx, record)


def require_no_sandboxed_agent(record: Record) -> None:
    """It has a git dir of its own, and would take a branch that moved under it for its edits."""
    if record.was_sandboxed and sandbox_state.has_agent(record):
        agents = running_agents.running(record)
        raise RefusedError(
            f"{text.listing(agents.values())} is running in the sandbox, and would not see this",
            f"let it finish, or end it: {text.command('stop', record.name)}\n"
            "for a newer base, run `git poly list --fetch` and ask the agent to rebase",
        )
