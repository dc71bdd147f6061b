"""The background process that expires old entries and measures new ones."""

import os
import sys
import time
from contextlib import suppress

from gitpolytree import files
from gitpolytree.errors import PolyError
from gitpolytree.sets.store import Store
from gitpolytree.sets.trash import entry as entries
from gitpolytree.sets.trash import expiry


def sweep(store: Store, days: int) -> None:
    for name in files.names_in(store.path("trash")):
        if name.startswith(".gone-"):
            with suppress(OSError):
                files.remove_tree(store.path("trash", name))
    for listed in entries.stowed(store)[0]:
        with suppress(OSError, PolyError):
            if not listed.expired and time.time() - listed.removed >= days * 86400:
                with files.lock(listed.path):
                    entry = entries.load(store, listed.name)
                    if entry and entry.phase == "stowed" and not store.journal(entry.record.folder):
                        expiry.expire(entry)
            size = os.path.join(listed.path, "size")
            if not os.path.exists(size):
                usage = files.disk_usage(listed.path)
                with open(size, "w") as file:  # not files.write, which would make the folder again
                    file.write(str(usage))


def main(root: str, days: str) -> None:
    store = Store(root)
    with suppress(OSError), files.lock(store.path("trash"), files.do_not_wait):
        seen = None
        while seen != (seen := entries.names(store)):
            sweep(store, int(days))


if __name__ == "__main__":
    main(*sys.argv[1:])
