"""Finding the set, team or member that a word on the command line means."""

import os
from collections.abc import Sequence
from contextlib import suppress
from typing import NamedTuple

from gitpolytree import files, parallel, spelling, text
from gitpolytree.config import repos
from gitpolytree.config.repos import Repo
from gitpolytree.config.settings import expand_path
from gitpolytree.config.values import is_path_like
from gitpolytree.errors import NotFoundError, PolyError, RefusedError, UsageError
from gitpolytree.git import head, layout, refs
from gitpolytree.git.handle import Git
from gitpolytree.sets import discovery, journal, member_state
from gitpolytree.sets.context import Context
from gitpolytree.sets.model import Health, Member, Record
from gitpolytree.sets.paths import fold, folder_name
from gitpolytree.sets.stored import UnreadableError


class Found(NamedTuple):
    records: list[Record]
    unreadable: dict[str, UnreadableError]  # by key


def _load(ctx: Context, key: str) -> Record | None:
    """The set's record, or else what an unfinished change says of it."""
    if record := ctx.store.load(key):
        return record
    unfinished = journal.read(ctx.store, key)
    return unfinished.record if unfinished else None


def recorded(ctx: Context) -> Found:
    found = Found([], {})
    for key in ctx.store.set_keys():
        try:
            if record := _load(ctx, key):
                found.records.append(record)
        except UnreadableError as problem:
            found.unreadable[key] = problem
    return found


def parent_of(ctx: Context, record: Record) -> Record | None:
    """The set that this one is stacked on, unless that is gone or cannot be read."""
    with suppress(UnreadableError):
        parent = _load(ctx, folder_name(record.parent)) if record.parent else None
        if parent and parent.name == record.parent:
            return parent
    return None


def every_set(ctx: Context) -> Found:
    """The recorded sets, then the discovered ones."""
    records, unreadable = recorded(ctx)
    return Found(records + discovery.discover(ctx, records), unreadable)


def current(ctx: Context) -> Record | None:
    """The set that the user stands in."""
    return _holding(ctx, ctx.cwd)


def _holding(ctx: Context, path: str) -> Record | None:
    root = ctx.store.root
    if path != root and files.is_within(path, root):
        key = os.path.relpath(path, root).split("/")[0]
        if record := _load(ctx, key):
            return record
    if layout.enclosing(path):
        for record in every_set(ctx).records:
            if any(files.is_within(path, member.path) for member in record.members):
                return record
    return None


def find(ctx: Context, word: str | None, *, exact: bool = False) -> Record:
    """By name, branch or path and, unless `exact`, by a part of a name. None is the current set."""
    if word is None:
        if record := current(ctx):
            return record
        raise UsageError("you are not in a set, and none was named", "`git poly list` shows them")

    word = word.rstrip("/")
    if word and not word.startswith("."):
        record = _load(ctx, folder_name(word))
        if record and word in (record.name, record.key):
            return record

    records = recorded(ctx).records
    matches = [record for record in records if word in _branches(record)]
    if not matches:
        records += discovery.discover(ctx, records)
        matches = [record for record in records if record.name == word]
    if not matches and (record := _at_path(ctx, word)):
        return record
    if not matches and word and not exact:
        matches = [record for record in records if _has_part(record, word)]

    if len(matches) > 1:
        names = text.listing(record.name for record in matches)
        raise UsageError(f"'{word}' matches several sets: {names}", "give the whole name")
    if not matches:
        raise NotFoundError(f"no set named '{word}'", _hint_for_unknown(ctx, word, records))
    return matches[0]


def _at_path(ctx: Context, word: str) -> Record | None:
    """A bare word such as `src` is a name, even if there happens to be such a folder here."""
    if not is_path_like(word):
        return None
    path = os.path.realpath(expand_path(word, ctx.cwd))
    return _holding(ctx, path) if os.path.lexists(path) else None


def _hint_for_unknown(ctx: Context, word: str, records: Sequence[Record]) -> str:
    lists = "`git poly list` shows the sets, and `git poly restore --list` the removed ones"
    if not refs.is_branch_name(word):
        return lists

    def has_branch(repo: Repo) -> bool:
        patterns = [f"refs/heads/{word}", f"refs/remotes/*/{word}"]
        return bool(layout.git_dir(repo.path) and refs.read(Git.at(repo.path), patterns))

    if any(parallel.for_each(has_branch, repos.known(ctx.config), ctx.jobs).done.values()):
        return f"it is a branch; make a set of it: {text.command('new', word, '--existing')}"
    otherwise = f"make it: {text.command('new', word)}\n{lists}"
    return spelling.suggest(word, [record.name for record in records], otherwise)


def refuse_set_with_team(word: str | None, team_name: str | None) -> None:
    if word and team_name:
        raise UsageError("--team and a set's name exclude each other", "give one of them")


def set_or_team(ctx: Context, word: str | None, team_name: str | None) -> list[str | None]:
    """The words for the sets that a command with both SET and --team is about."""
    if not team_name:
        return [word]
    refuse_set_with_team(word, team_name)
    return [record.name for record in team(ctx, team_name)]


def _branches(record: Record) -> set[str]:
    checked_out = (head.current_branch(member.path) for member in record.writable)
    return {record.branch, *(branch for branch in checked_out if branch)}


def _has_part(record: Record, word: str) -> bool:
    names = (record.name, member_state.follow_renames(record).branch)
    return any(fold(word) in fold(name) for name in names)


def reload(ctx: Context, record: Record) -> Record | None:
    """The set as it is now that its lock is held, or None if it has gone meanwhile."""
    if record.discovered:
        return discovery.confirm(ctx, record.name, recorded(ctx).records)
    return ctx.store.load(record.key)


def team(ctx: Context, name: str) -> list[Record]:
    """A team's sets, oldest first."""
    in_teams = [record for record in recorded(ctx).records if record.team]
    mates = [record for record in in_teams if fold(record.team or "") == fold(name)]
    if not mates:
        start = f"start one: {text.command('new', 'NAME', '--team', name)}"
        hint = spelling.suggest(name, {record.team or "" for record in in_teams}, start)
        raise NotFoundError(f"no team named '{name}'", hint)
    return sorted(mates, key=lambda record: record.created)


def member_named(record: Record, word: str) -> Member:
    """By its name, or by the path of its worktree or its clone."""
    name = word.rstrip("/").casefold()
    path = os.path.realpath(os.path.expanduser(word))
    for member in record.members:
        if member.name.casefold() == name or path in (member.clone, member.path):
            return member
    names = [member.name for member in record.members]
    hint = spelling.suggest(word, names, f"its members are {text.listing(names, 20)}")
    raise NotFoundError(f"'{record.name}' has no member named '{word}'", hint)


def members_named(record: Record, words: Sequence[str]) -> list[Member]:
    """The members that -r names, in the set's order. With no -r, all of them."""
    named = {member_named(record, word).name for word in words}
    return [member for member in record.members if not words or member.name in named]


def writable_named(record: Record, words: Sequence[str]) -> list[Member]:
    """As `members_named`, for a command that leaves references alone."""
    members = members_named(record, words)
    for member in members:
        if words and member.reference:
            hint = f"make it writable: {text.command('add', member.name, '--set', record.name)}"
            raise UsageError(f"{member.name} is a read-only reference", hint)
    return [member for member in members if not member.reference]


def host_named(record: Record, word: str) -> Member:
    host = member_named(record, word)
    if host.reference and record.writable:
        hint = f"choose one of {text.listing(member.name for member in record.writable)}"
        raise UsageError(f"{host.name} is read-only, so it cannot be the host", hint)
    return host


def require_complete(ctx: Context, record: Record) -> None:
    """Refuse a set that is in the middle of a change."""
    unfinished = journal.read(ctx.store, record.key)
    if not unfinished:
        return
    if not isinstance(unfinished, journal.Creating | journal.Removing | journal.Restoring):
        hint = "wait for it; or, if it was cut short, clear up: git poly doctor --fix"
    else:
        repair, clear = text.command("new", record.name), text.command("rm", record.name)
        hint = f"`{repair}` fixes it, and `{clear}` clears it"
    message = f"'{record.name}' is incomplete: a change to it is running, or was cut short"
    raise RefusedError(message, hint)


def require_healthy(record: Record, members: Sequence[Member]) -> None:
    for member in members:
        health = member.health()
        if health is Health.MISSING:
            message = f"{member.name}: its worktree {files.shorten(member.path)} is gone"
            hint = f"make it again: {text.command('new', record.name, '--no-launch')}"
            raise PolyError(message, hint)
        if health is Health.BROKEN:
            message = f"{member.name}: the worktree and its clone have lost each other"
            raise PolyError(message, "if either was moved, `git poly doctor --fix` fixes it")
