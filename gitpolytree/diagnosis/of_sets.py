"""Checks of the sets and the trash, and the repairs that `--fix` makes."""

from collections.abc import Sequence

from gitpolytree import files, text
from gitpolytree.access import changing
from gitpolytree.diagnosis import of_placed_files
from gitpolytree.diagnosis.finding import Finding, Findings, Level, fixable, guarded
from gitpolytree.git import layout
from gitpolytree.removal import moved_clones, other_worktrees
from gitpolytree.sets import repair, setup_state
from gitpolytree.sets.context import Context
from gitpolytree.sets.model import Health, Member, Record
from gitpolytree.sets.trash import entry as entries
from gitpolytree.sets.trash.entry_types import Phase


def one_set(ctx: Context, record: Record, hints: Sequence[str], *, fix: bool) -> Findings:
    """`hints` are folders in which to look for what has moved."""
    was_cut_short = record.key in ctx.store.interrupted()
    if ctx.store.is_changing(record.key) and not was_cut_short:
        return  # another command is at work on it
    if was_cut_short and not fix:
        yield fixable(record.name, "a change to it was cut short", fixed=False)
        return

    with changing.changing(ctx, record.key, dry_run=not fix):
        if was_cut_short:
            yield fixable(record.name, "a change to it was cut short", fixed=True)
        for listed in record.members:
            now = ctx.store.load(record.key)  # each repair saves the record
            member = now.member(listed.name) if now else None
            if now and member:
                subject = f"{record.name}/{member.name}"
                yield from guarded(subject, _member(ctx, now, member, hints, fix=fix))


def _member(
    ctx: Context, record: Record, member: Member, hints: Sequence[str], *, fix: bool
) -> Findings:
    subject = f"{record.name}/{member.name}"
    health = member.health()
    if health is Health.OK:
        if setup_state.is_stale(record, member):
            message = "its set-up is unfinished or out of date"
            yield Finding(Level.NOTE, subject, message, text.command("link", record.name))
        yield from of_placed_files.check(ctx, record, member, fix=fix)
    elif health is Health.MISSING and layout.git_dir(member.clone):
        yield _missing(ctx, record, member, hints, fix=fix)
    else:
        yield _broken(ctx, record, member, hints, fix=fix)


def _missing(
    ctx: Context, record: Record, member: Member, hints: Sequence[str], *, fix: bool
) -> Finding:
    subject = f"{record.name}/{member.name}"
    if found := repair.find_worktree(ctx, record, member, hints):
        if fix:
            repair.move_back(ctx, record, member, found)
        return fixable(subject, f"its worktree moved to {files.shorten(found)}", fixed=fix)

    again = text.command("new", record.name, "--no-launch")
    ways_out = f"if it moved: git poly doctor --fix PATH\nor make it again: {again}"
    return Finding(Level.PROBLEM, subject, "its worktree is gone", ways_out)


def _broken(
    ctx: Context, record: Record, member: Member, hints: Sequence[str], *, fix: bool
) -> Finding:
    subject = f"{record.name}/{member.name}"
    has_files = member.health() is not Health.MISSING
    if has_files and (clone := repair.find_clone(ctx, member, hints)):
        if fix:
            repair.reconnect(ctx, record, member, clone)
        if clone == member.clone:
            return fixable(subject, "the set's folder moved", fixed=fix)
        return fixable(subject, f"its clone moved to {files.shorten(clone)}", fixed=fix)

    give_up = text.command("rm", "--force", record.name, "-r", member.name)
    others = other_worktrees.find(ctx, record, [member], [member.path])
    if any(other.path == member.path for other in others):
        ways_out = f"move it away from {member.path}\nor move both to the trash: {give_up}"
        return Finding(Level.PROBLEM, subject, "another worktree has taken its place", ways_out)

    message = f"its clone, {files.shorten(member.clone)}, is gone or has forgotten it"
    ways_out = f"say where it is now: git poly doctor --fix PATH\nor give the member up: {give_up}"
    return Finding(Level.PROBLEM, subject, message, ways_out)


def trash(ctx: Context, hints: Sequence[str], *, fix: bool) -> Findings:
    listing = entries.in_trash(ctx.store)
    for problem in listing.unreadable:
        yield Finding(Level.PROBLEM, "trash", problem.message, problem.hint)
    for entry in listing.entries:
        if hints or not all(item.has_clone for item in entry.items):
            yield from guarded("trash", _moved_clones(ctx, entry.name, hints, fix=fix))

    size = files.disk_usage(ctx.store.paths.trash)
    message = f"{text.count(len(listing.entries), 'removal')}, {text.size(size)}"
    if size >= entries.LARGE_TRASH:
        yield Finding(Level.NOTE, "trash", message, "git poly prune --trash")
    else:
        yield Finding(Level.OK, "trash", message)


def _moved_clones(ctx: Context, name: str, hints: Sequence[str], *, fix: bool) -> Findings:
    with entries.locked(ctx.store, name) as entry:
        if not entry or entry.phase is not Phase.IN_TRASH:
            return
        followed = moved_clones.follow(ctx, entry, hints)
        if fix and followed != entry:
            entries.save(followed)

    for before, item in zip(entry.items, followed.items, strict=True):
        if before.member.clone == item.member.clone:
            continue
        clone = files.shorten(item.member.clone)
        message = f"the clone of {entry.record.name}/{item.name} moved to {clone}"
        if fix:
            yield Finding(Level.FIXED, "trash", message)
        else:
            yield Finding(Level.NOTE, "trash", message, text.command("doctor", "--fix", *hints))
