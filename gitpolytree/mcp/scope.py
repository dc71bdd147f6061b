"""What one server may change, and which repos it may reach."""

import os
from collections.abc import Iterable

from gitpolytree import files, text
from gitpolytree.config import repos
from gitpolytree.create.request import split_word
from gitpolytree.errors import NotFoundError, RefusedError, UsageError
from gitpolytree.sets import lookup
from gitpolytree.sets.context import Context
from gitpolytree.sets.model import Record
from gitpolytree.sets.paths import fold, folder_name
from gitpolytree.sets.trash import entry as trash


class Scope:
    """A server that starts in a set is that set's. One that starts elsewhere is for every set."""

    def __init__(self, start: str) -> None:
        self._start = start
        self._is_settled = False
        self._home: Record | None = None
        # The time tells a set from one that the user makes under the same name, earlier or later.
        self._made: set[tuple[str, float]] = set()

    @property
    def folder(self) -> str:
        """Where the server started or, once that has been removed, the nearest folder above."""
        return next(folder for folder in files.ancestors(self._start) if os.path.isdir(folder))

    def settle(self, ctx: Context) -> None:
        """Find the server's set. Until that has worked, no tool does."""
        if not self._is_settled:
            self._home = lookup.current(ctx)
            self._is_settled = True

    def adopt(self, record: Record) -> None:
        self._made.add((fold(record.key), record.created))

    def to_read(self, word: str | None) -> str | None:
        """The word for a tool's set. With none given, it is the server's own."""
        if word is None and self._home and self.folder != self._start:
            return self._home.name
        return word

    def to_change(self, ctx: Context, word: str | None, *, exact: bool = False) -> str:
        record = lookup.find(ctx, self.to_read(word), exact=exact)
        self._require_own(record)
        return record.name

    def check_new(self, ctx: Context, name: str | None) -> Record | None:
        """The set, if it exists. `new` would add to it, set it up, or start an agent in it."""
        record = ctx.store.load(folder_name(name)) if name else None
        if record:
            self._require_own(record)
        return record

    def to_restore(self, ctx: Context, word: str | None) -> str | None:
        if not self._home:
            return word
        for entry in trash.in_trash(ctx.store).entries:
            names = (None, entry.id, entry.record.name, entry.record.branch)
            if word in names and self._is_own(entry.record):
                return entry.id
        what = f"'{word}'" if word else "set"
        hint = f"the user can restore any set: {text.command('restore', '--list')}"
        raise NotFoundError(f"the trash holds no {what} that is this server's", hint)

    def _is_own(self, record: Record) -> bool:
        if self._home and fold(record.key) == fold(self._home.key):
            return True
        return (fold(record.key), record.created) in self._made

    def _require_own(self, record: Record) -> None:
        if self._home and not self._is_own(record):
            raise RefusedError(
                f"this server changes only '{self._home.name}' and the sets that it has made",
                f"ask the user to change '{record.name}'",
            )

    def check_repos(self, ctx: Context, words: Iterable[str], into: Record | None) -> None:
        """Refuse a path to a repo that the user has not made known."""
        records = [record for record in (self._home, into) if record]
        clones = [member.clone for record in records for member in record.members]
        for word in words:
            name = split_word(word).repo
            if name.startswith("@") or (into and into.member(name)):
                continue
            for repo in repos.select(ctx.config, name, clones):
                if repo.path not in clones and not _is_known(ctx, repo, clones):
                    raise UsageError(
                        f"{files.shorten(repo.path)} is not one of the configured repos",
                        "ask the user to add it",
                    )


def _is_known(ctx: Context, repo: repos.Repo, clones: list[str]) -> bool:
    known = repos.configured(ctx.config)
    if not known:
        beside = {os.path.dirname(clone) for clone in clones}
        known = repos.nearby(ctx.cwd) + [each for folder in beside for each in repos.under(folder)]
    return any(os.path.realpath(each.path) == os.path.realpath(repo.path) for each in known)
