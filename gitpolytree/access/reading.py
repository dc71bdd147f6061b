"""Opening a set in order to look at it."""

from collections.abc import Sequence

from gitpolytree.history import bases, fetching
from gitpolytree.launch import collect
from gitpolytree.sets import lookup, member_state
from gitpolytree.sets.context import Context
from gitpolytree.sets.model import Member, Record

_USE_NO_FETCH = "use what was last fetched with --no-fetch"


def open_set(ctx: Context, word: str | None) -> Record:
    record = lookup.find(ctx, word)
    lookup.require_complete(ctx, record)
    return up_to_date(ctx, record)


def up_to_date(ctx: Context, record: Record) -> Record:
    """The set with what has happened to it since its record was written.

    That is commits made in its sandbox, branches renamed with plain git, and merged bases.
    """
    if record.was_sandboxed:
        collect.bring_back_commits(ctx, record)
    present = bases.follow(ctx, member_state.follow_renames(record))
    _remember(ctx, record, present)
    return present


def fetched(ctx: Context, record: Record, members: Sequence[Member]) -> Record:
    """The set after a fetch for these members."""
    (part,) = fetching.fetch(ctx, [record._replace(members=tuple(members))], _USE_NO_FETCH)
    present = record.with_members(*part.members)
    _remember(ctx, record, present)
    return present


def all_fetched(ctx: Context, records: Sequence[Record], hint: str = _USE_NO_FETCH) -> list[Record]:
    """`hint` is for when a remote cannot be reached."""
    after = fetching.fetch(ctx, records, hint)
    for stored, present in zip(records, after, strict=True):
        _remember(ctx, stored, present)
    return after


def _remember(ctx: Context, stored: Record, present: Record) -> None:
    """Save what was worked out, as the reflogs behind it expire. This waits for no lock."""
    if present == stored or present.discovered:
        return
    if ctx.holds_lock(present.key):
        ctx.store.save(present)
        return
    with ctx.store.lock_if_free(present.key) as is_free:
        is_settled = is_free and not ctx.store.is_changing(present.key)
        if is_settled and ctx.store.load(present.key) == stored:
            ctx.store.save(present)
