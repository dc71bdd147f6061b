"""`restore`: bring a removed set, or member, back from the trash."""

from contextlib import suppress
from typing import NamedTuple

from gitpolytree import files, parallel, process, spelling, text
from gitpolytree.access import changing
from gitpolytree.errors import NotFoundError, PolyError, UsageError, on_failure, refuse_empty
from gitpolytree.launch import rewiring
from gitpolytree.removal import hand_over, moved_clones, restore_checks
from gitpolytree.sets import describe, generated, journal, ports, store
from gitpolytree.sets.context import Context
from gitpolytree.sets.model import Record
from gitpolytree.sets.paths import fold
from gitpolytree.sets.stored import Json
from gitpolytree.sets.trash import entry as entries
from gitpolytree.sets.trash import kept_objects, put_back, rebuild
from gitpolytree.sets.trash.entry_types import Phase, TrashedWorktree, TrashEntry


class RestoreRequest(NamedTuple):
    removed: str | None = None  # a set's name or an entry's id; by default, the latest
    list_only: bool = False
    dry_run: bool = False


class Restored(NamedTuple):
    record: Record
    places: dict[str, str]  # the path of each worktree that came back, by its name


class Listed(NamedTuple):
    entries: list[TrashEntry]  # newest first


def run(ctx: Context, request: RestoreRequest) -> Restored | Listed:
    refuse_empty("REMOVED", request.removed)
    if request.list_only:
        if request.removed or request.dry_run:
            extra = "a name" if request.removed else "--dry-run"
            raise UsageError(f"{extra} has no effect with --list", "leave one of them out")
        return Listed(_in_trash(ctx))

    if not request.dry_run and (record := _back_by_recovery(ctx, request.removed)):
        return Restored(record, {member.name: member.path for member in record.members})

    chosen = _find(ctx, request.removed)
    with (
        changing.changing(ctx, chosen.record.key, dry_run=request.dry_run),
        entries.locked(ctx.store, chosen.name) as entry,
    ):
        if not entry:
            message = f"'{chosen.record.name}' has just left the trash"
            raise NotFoundError(message, "see `git poly list`")
        with on_failure("Nothing was restored."):
            entry = _checked(ctx, entry, dry_run=request.dry_run)
        record = entry.record if request.dry_run else _bring_back(ctx, entry)
    return Restored(record, {item.name: item.member.path for item in entry.items})


def _in_trash(ctx: Context) -> list[TrashEntry]:
    listing = entries.in_trash(ctx.store)
    for problem in listing.unreadable:
        ctx.warn_once(problem.message)
    return listing.entries


def _back_by_recovery(ctx: Context, word: str | None) -> Record | None:
    """Settling an interrupted removal or restore may itself bring the wanted set back."""
    for recovered in changing.recover_all(ctx):
        if not isinstance(recovered, journal.Removing | journal.Restoring):
            continue
        is_back = not entries.load(ctx.store, recovered.entry)
        if is_back and word in (None, recovered.record.name):
            return recovered.record
    return None


def _find(ctx: Context, word: str | None) -> TrashEntry:
    """The newest that matches. Half-made and partly deleted ones come last."""
    found = _in_trash(ctx)
    found.sort(key=lambda entry: entry.half_made or entry.phase is Phase.DELETING)
    if not found:
        raise NotFoundError("the trash is empty", "`git poly list` shows the sets")
    if word is None:
        return found[0]

    word = word.rstrip("/")
    for entry in found:
        branches = [item.checked_out for item in entry.members]
        if word in (entry.id, entry.record.name, entry.record.branch, *branches):
            return entry

    close = [entry for entry in found if fold(word) in fold(entry.record.name)]
    names = sorted({entry.record.name for entry in close})
    if len(names) > 1:
        message = f"'{word}' matches several sets: {text.listing(names)}"
        raise UsageError(message, "give the whole name")
    if not close:
        known = [entry.record.name for entry in found]
        hint = spelling.suggest(word, known, "`git poly restore --list` shows the trash")
        raise NotFoundError(f"no set named '{word}' in the trash", hint)
    return close[0]


def _checked(ctx: Context, stored: TrashEntry, *, dry_run: bool) -> TrashEntry:
    """The entry with its clones where they are now, if it can come back."""
    restore_checks.require_not_deleted(stored)
    entry = moved_clones.follow(ctx, stored)
    hand_over.require_history(ctx, entry, dry_run=dry_run)
    restore_checks.require_room(ctx, entry)
    for before, item in zip(stored.items, entry.items, strict=True):
        if before.member.clone != item.member.clone:
            ctx.events.note(f"{item.name}: its clone is now {files.shorten(item.member.clone)}")
    return entry


def _bring_back(ctx: Context, entry: TrashEntry) -> Record:
    journal.begin(ctx.store, journal.Restoring(entry.record, entry.name))
    try:
        entry = _make_whole(ctx, entry)
    except BaseException as error:
        journal.end(ctx.store, entry.record)
        if isinstance(error, PolyError):
            error.hint = f"nothing was restored; its files are in {entry.paths.all_files}"
        raise
    with process.uninterrupted():
        put_back.put_back(ctx, entry)
        journal.end(ctx.store, entry.record)
    if entry.record.discovered:
        return entry.record

    record = ports.assign(ctx.store, ctx.store.load(entry.record.key) or entry.record)
    ctx.store.save(record)
    generated.write_workspace(record)
    store.mark_used(record)
    rewiring.follow(ctx, record)
    _name_members_left_in_the_trash(ctx, record)
    if entry.half_made:
        add = text.command("add", "--set", record.name)
        ctx.events.note(f"members with no work in them were not kept; for those: {add} REPO...")
    elif entry.expired:
        ctx.events.note(
            "if its dependency folders had expired, the next launch installs them again"
        )
    if torn_down := [item.name for item in entry.members if item.pre_remove_ran]:
        ctx.events.note(
            f"preRemove had run in {text.listing(torn_down)}, so postCreate is due again; "
            f"it runs at the next launch: {text.command('link', record.name)}"
        )
    return record


def _name_members_left_in_the_trash(ctx: Context, record: Record) -> None:
    """They were removed one by one before the set went."""
    for name in entries.names(ctx.store, record.key):
        with suppress(PolyError):
            entry = entries.load(ctx.store, name)
            if not entry or entry.whole or entry.record.created != record.created:
                continue
            if missing := [item.name for item in entry.members if not record.member(item.name)]:
                restore = text.command("restore", entry.id)
                ctx.events.note(
                    f"still in the trash: {text.listing(missing)}; to bring that back: {restore}"
                )


def _make_whole(ctx: Context, entry: TrashEntry) -> TrashEntry:
    """While all still lies in the trash, return the objects and rebuild what had expired."""

    def complete(item: TrashedWorktree) -> TrashedWorktree:
        kept_objects.give_back(entry, item)
        if left_out := rebuild.fill_in(entry, item):
            ctx.events.warn(
                f"{item.name}: left out {text.listing(left_out, 20)}, which had expired as a copy "
                "of the clone's file; that file has changed or gone since"
            )
        return item._replace(rebuild=(), copies=())

    items = parallel.run_all(complete, entry.items, ctx.jobs)
    return entries.save(entry.with_items(*items)._replace(phase=Phase.RETURNING))


def as_json(result: Restored | Listed) -> Json:
    if isinstance(result, Listed):
        return {"sets": [entries.as_json(entry) for entry in result.entries]}
    return describe.one_set(result.record, {name: {} for name in result.places})
