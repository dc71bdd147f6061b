"""Bring a removed set, or member, back from the trash."""

from gitpolytree import files, parallel, process, text
from gitpolytree.errors import NotFoundError, PolyError, RefusedError, UsageError, suggest
from gitpolytree.model import Record
from gitpolytree.ops.context import Context
from gitpolytree.sets import generated, names, ports
from gitpolytree.sets.store import fold, mark_used
from gitpolytree.sets.trash import entry as entries
from gitpolytree.sets.trash import put_back
from gitpolytree.sets.trash.entry import Entry


def in_trash(ctx: Context) -> list[Entry]:
    """Newest first."""
    found, problems = entries.stowed(ctx.store)
    for problem in problems:
        ctx.warn_once(problem.message)
    return found


def _find(ctx: Context, word: str | None) -> Entry:
    found = sorted(in_trash(ctx), key=lambda entry: entry.half_made)
    if not found:
        raise NotFoundError("the trash is empty", "`git poly list` shows the sets")
    if word is None:
        return found[0]
    word = word.rstrip("/")
    for entry in found:
        record = entry.record
        if word in (entry.id, record.name, record.branch, *(i.checked_out for i in entry.items)):
            return entry
    close = [entry for entry in found if fold(word) in fold(entry.record.name)]
    if len(several := {entry.record.name for entry in close}) > 1:
        raise UsageError(
            f"'{word}' matches several sets: {text.listing(sorted(several))}", "give the whole name"
        )
    if not close:
        hint = suggest(
            word, [e.record.name for e in found], "`git poly restore --list` shows the trash"
        )
        raise NotFoundError(f"no set named '{word}' in the trash", hint)
    return close[0]


def _check(ctx: Context, entry: Entry) -> None:
    record = entry.record
    now = None if record.discovered else ctx.store.load(record.folder)
    if entry.whole and now:
        again = text.command("restore", entry.id)
        hint = f"remove that one first: {text.command('rm', now.name)} && {again}"
        raise RefusedError(f"there is a set named '{now.name}' again", hint)
    if entry.whole and not record.discovered:
        names.check_folder_is_free(ctx.store, record.name)
    if not entry.whole and not record.discovered and not now:
        hint = f"bring the set back first: {text.command('restore', record.name)}"
        raise RefusedError(f"the set '{record.name}' that this member belongs to is gone", hint)
    for item in entry.items:
        if now and (twin := now.member(item.name)):
            hint = f"remove that one first: {text.command('rm', now.name, '-r', twin.name)}"
            raise RefusedError(f"'{now.name}' has a member named {twin.name} again", hint)
    parallel.run_all(lambda item: put_back.check(entry, item), entry.items, ctx.jobs)


def restore(ctx: Context, word: str | None, dry_run: bool = False) -> tuple[Record, list[str]]:
    """The set, and the names of the members that came back."""
    # An interrupted removal or restore has no entry to find until it is settled.
    for folder in () if dry_run else ctx.store.interrupted():
        with ctx.changing(folder) as crashed:
            for journal in crashed:
                record, entry_name = journal.record, journal.details.get("entry")
                is_back = entry_name and not entries.load(ctx.store, entry_name)
                if is_back and word in (None, record.name):
                    return record, [member.name for member in record.members]
    chosen = _find(ctx, word)
    with ctx.changing(chosen.record.folder, dry_run=dry_run), files.lock(chosen.path):
        if not (entry := entries.load(ctx.store, chosen.name)):
            message = f"'{chosen.record.name}' has just left the trash"
            raise NotFoundError(message, "see `git poly list`")
        try:
            _check(ctx, entry)
        except PolyError as error:
            raise error.leaving("Nothing was restored.") from None
        record = entry.record if dry_run else _bring_back(ctx, entry)
    return record, [item.name for item in entry.items]


def _bring_back(ctx: Context, entry: Entry) -> Record:
    store = ctx.store
    store.begin("restore", entry.record, entry=entry.name)
    try:
        entry = put_back.make_whole(entry, ctx.jobs)
    except BaseException as error:
        store.end(entry.record)
        if isinstance(error, PolyError):
            error.hint = f"nothing was restored; its files are in {entry.path}/files"
        raise
    with process.uninterrupted():
        if entry.whole:
            files.remove_tree(entry.record.state_dir)
        put_back.put_back(store, entry)
        store.end(entry.record)
    if entry.record.discovered:
        return entry.record
    record = ports.assign(store, store.load(entry.record.folder) or entry.record)
    store.save(record)
    generated.write_workspace(record)
    mark_used(record)
    if entry.expired:
        ctx.events.note("its dependency folders had expired; the next launch installs them again")
    return record
