"""Finding the set that a command is about."""

import os
from collections.abc import Iterator
from contextlib import contextmanager

from gitpolytree import files, parallel, text
from gitpolytree.errors import NotFoundError, PolyError, RefusedError, UsageError, suggest
from gitpolytree.git import layout
from gitpolytree.model import Member, Record
from gitpolytree.ops.context import Context
from gitpolytree.sets.store import fold, folder_of, was_boxed
from gitpolytree.sets.stored import UnreadableError


def _load(ctx: Context, folder: str) -> Record | None:
    """The set's record, or else what an unfinished change says of it."""
    if record := ctx.store.load(folder):
        return record
    journal = ctx.store.journal(folder)
    return journal.record if journal else None


def recorded(ctx: Context) -> tuple[list[Record], dict[str, UnreadableError]]:
    records, unreadable = [], {}
    for folder in ctx.store.folders():
        try:
            if record := _load(ctx, folder):
                records.append(record)
        except UnreadableError as problem:
            unreadable[folder] = problem
    return records, unreadable


def discovered(ctx: Context, records: list[Record]) -> list[Record]:
    from gitpolytree.config import repos
    from gitpolytree.sets.discovery import discover

    known = repos.configured(ctx.config)
    if not known and (known := repos.nearby(ctx.config.cwd)):
        known += repos.under(os.path.dirname(known[0].path))
    found = discover(ctx.store, known, records)
    return [record._replace(host=default_host(ctx, record)) for record in found]


def default_host(ctx: Context, record: Record) -> str:
    candidates = [member.name for member in record.writable or record.members]
    preferred = ctx.config.get("host").casefold()
    return next((name for name in candidates if name.casefold() == preferred), candidates[0])


def current(ctx: Context) -> Record | None:
    if ctx.cwd != ctx.store.root and files.is_within(ctx.cwd, ctx.store.root):
        folder = os.path.relpath(ctx.cwd, ctx.store.root).split("/")[0]
        if record := _load(ctx, folder):
            return record
    for record in discovered(ctx, recorded(ctx)[0]) if layout.enclosing(ctx.cwd) else ():
        if any(files.is_within(ctx.cwd, member.path) for member in record.members):
            return record
    return None


def find(ctx: Context, word: str | None, exact: bool = False) -> Record:
    """By name or current branch; unless `exact`, by a unique part of a name too."""
    if word is None:
        if record := current(ctx):
            return record
        raise UsageError("you are not in a set, and none was named", "`git poly list` shows them")
    word = word.rstrip("/")
    record = _load(ctx, folder_of(word)) if word and word[0] != "." else None
    if record and word in (record.name, record.folder):
        return record
    records = recorded(ctx)[0]
    matches = [r for r in records if word == r.branch or word in branches(r)]
    if not matches:
        records += discovered(ctx, records)
        matches = [record for record in records if record.name == word]
    if not matches and not exact and word:
        matches = [r for r in records if fold(word) in fold(r.name) or fold(word) in fold(r.branch)]
    if len(matches) > 1:
        names = text.listing(record.name for record in matches)
        raise UsageError(f"'{word}' matches several sets: {names}", "give the whole name")
    if not matches:
        known = [record.name for record in records]
        hint = suggest(
            word,
            known,
            "`git poly list` shows the sets, `git poly restore --list` the removed ones",
        )
        raise NotFoundError(f"no set named '{word}'", hint)
    return matches[0]


def branches(record: Record) -> set[str | None]:
    return {layout.current_branch(member.path) for member in record.writable}


def team(ctx: Context, name: str) -> list[Record]:
    records = recorded(ctx)[0]
    if mates := [r for r in records if r.team and r.team.casefold() == name.casefold()]:
        return sorted(mates, key=lambda record: record.created)
    teams = {record.team for record in records if record.team}
    start = f"start one: {text.command('new', 'NAME', '--team', name)}"
    raise NotFoundError(f"no team named '{name}'", suggest(name, teams, start))


def member_named(record: Record, word: str) -> Member:
    name = word.rstrip("/").casefold()
    for member in record.members:
        if member.name.casefold() == name or os.path.realpath(os.path.expanduser(word)) in (
            member.source,
            member.path,
        ):
            return member
    names = [member.name for member in record.members]
    hint = suggest(word, names, f"its members are {text.listing(names, 20)}")
    raise NotFoundError(f"'{record.name}' has no member named '{word}'", hint)


def host_named(record: Record, word: str) -> Member:
    host = member_named(record, word)
    if host.reference and record.writable:
        hint = f"choose one of {text.listing(member.name for member in record.writable)}"
        raise UsageError(f"{host.name} is read-only, so it cannot be the host", hint)
    return host


def require_complete(ctx: Context, record: Record) -> None:
    if ctx.store.is_changing(record.folder):
        raise RefusedError(
            f"'{record.name}' is incomplete: a change to it is running, or was cut short",
            f"`{text.command('new', record.name)}` repairs it, "
            f"and `{text.command('rm', record.name)}` clears it",
        )


def healthy_writable(record: Record) -> list[Member]:
    """Every writable member, or an error for the first that is missing or broken."""
    for member in record.writable:
        require_healthy(record, member)
    return record.writable


def require_healthy(record: Record, member: Member) -> None:
    health = layout.health(member.path)
    if health == "missing":
        hint = f"make it again: {text.command('new', record.name, '--no-launch')}"
        raise PolyError(f"{member.name}: its worktree {files.shorten(member.path)} is gone", hint)
    if health == "broken":
        message = f"{member.name}: the worktree and its clone have lost each other"
        raise PolyError(message, "if either was moved, `git poly doctor --fix` repairs it")


def up_to_date(ctx: Context, record: Record) -> Record:
    """With a sandbox's commits brought back, and the bases of a discovered set worked out."""
    if was_boxed(record):
        from gitpolytree.ops import boxes

        boxes.collect(ctx, record)
    if record.discovered:
        members = parallel.run_all(lambda member: _with_base(ctx, member), record.members, ctx.jobs)
        return record.with_members(*members)
    return record


def _with_base(ctx: Context, member: Member) -> Member:
    from gitpolytree.sets.bases import RepoView

    view = RepoView(member.repo, ctx.config_of(member), None)
    base, commit = view.base()
    return member._replace(
        base=base,
        base_start=commit,
        trunk=view.trunk(),
        remote=view.base_remote,
        push_remote=view.push_remote,
        origin="branch",
    )


def open_set(ctx: Context, word: str | None) -> Record:
    """For reading."""
    record = find(ctx, word)
    require_complete(ctx, record)
    return up_to_date(ctx, record)


def reload(ctx: Context, record: Record) -> Record | None:
    """Once the lock is held: the set as it is now."""
    if not record.discovered:
        return ctx.store.load(record.folder)
    return next((r for r in discovered(ctx, recorded(ctx)[0]) if r.name == record.name), None)


@contextmanager
def changing_set(ctx: Context, word: str | None) -> Iterator[Record]:
    """For changing: locked, recovered, and with every member in working order."""
    found = find(ctx, word)
    with ctx.changing(found.folder):
        record = reload(ctx, found)
        if not record:
            hint = f"make it again: {text.command('new', found.name)}"
            raise NotFoundError(f"'{found.name}' is gone", hint)
        for member in record.members:
            require_healthy(record, member)
        yield up_to_date(ctx, record)
