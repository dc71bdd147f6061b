"""The background process that expires old entries and checkpoints, and measures the trash."""

import os
import sys
import time
from contextlib import suppress

from gitpolytree import files, locks, process, text
from gitpolytree.errors import EXPECTED
from gitpolytree.removal import merged_commits
from gitpolytree.sandboxes import home
from gitpolytree.sets.checkpoints import expiry as checkpoint_expiry
from gitpolytree.sets.context import Context
from gitpolytree.sets.store import Store
from gitpolytree.sets.trash import entry as entries
from gitpolytree.sets.trash import expiry
from gitpolytree.sets.trash.entry_types import Phase, TrashEntry

_DAY = 86400


def start(ctx: Context) -> None:
    """Sweep in a process of its own, at the lowest priority."""
    store = ctx.store
    if not os.path.isdir(store.paths.trash) and not _has_checkpoints(store):
        return
    store.ensure(store.paths.trash)  # the sweeper's lock is on it
    if (size := entries.known_size(store)) >= entries.LARGE_TRASH:
        ctx.events.note(f"the trash holds {text.size(size)}; `git poly prune --trash` empties it")

    days = ctx.config.number("trashDays")
    pause = 2 if days else 0  # it leaves the machine to the user's next command
    script = f'sleep {pause}; exec nice -n 19 "$@"'
    sweeper = (*process.PYTHON_MODULE, "gitpolytree.removal.sweeper", store.root, str(days))
    process.detach(["sh", "-c", script, "git-poly-sweeper", *sweeper])


def _has_checkpoints(store: Store) -> bool:
    keys = files.names_in(store.paths.sets)
    return any(os.path.isdir(store.paths.recorded(key).checkpoints) for key in keys)


def sweep(store: Store, days: int) -> None:
    """Trouble with one entry or set does not keep it from the others."""
    entries.clear_discarded(store)
    for entry in entries.in_trash(store).entries:
        with suppress(*EXPECTED):
            if not entry.expired and time.time() - entry.removed >= days * _DAY:
                _expire(store, entry.name)
        with suppress(OSError):
            _measure(entry)

    for key in store.set_keys():
        with suppress(*EXPECTED):
            _expire_checkpoints(store, key, days)


def _expire(store: Store, name: str) -> None:
    with entries.locked(store, name) as entry:
        if entry and entry.phase is Phase.IN_TRASH and not store.is_changing(entry.record.key):
            home.forget_logins(entry.paths.set)  # after a crash, or from the first release
            expiry.expire(entry, merged_commits.find)


def _measure(entry: TrashEntry) -> None:
    if os.path.exists(entry.paths.size):
        return
    usage = files.disk_usage(entry.paths.top)
    # Not files.write, which would make the folder of an entry that has gone meanwhile.
    with open(entry.paths.size, "w") as file:
        file.write(str(usage))


def _expire_checkpoints(store: Store, key: str, days: int) -> None:
    if not os.path.isdir(store.paths.recorded(key).checkpoints):
        return
    with store.lock_if_free(key) as is_free:
        if is_free and not store.is_changing(key) and (record := store.load(key)):
            checkpoint_expiry.expire(record, days)


def main(root: str, days: str) -> None:
    """One sweeper works at a time, and goes on until no new entry has arrived."""
    store = Store(root)
    with suppress(OSError), locks.hold_if_free(store.paths.trash) as is_free:
        seen = None
        while is_free and seen != entries.names(store):
            seen = entries.names(store)
            sweep(store, int(days))


if __name__ == "__main__":
    main(*sys.argv[1:])
