"""The background process that makes a spare copy of a stored install, for the next set to take.

It works only in the store, holds no lock that anyone waits for, and stops at any trouble.
"""

import os
import sys
from contextlib import suppress
from os.path import join

from gitpolytree import locks, process
from gitpolytree.provision.reuse import trees
from gitpolytree.provision.reuse.doubt import DoubtError
from gitpolytree.provision.reuse.store import InstallStore, StoredInstall

FEWEST_ITEMS = 1000  # a smaller tree is copied in less time than this process takes to start


def start(store: InstallStore, key: str) -> None:
    # The pause leaves the machine to the rest of the setup.
    script = 'sleep 1; exec nice -n 10 "$@"'
    program = (*process.PYTHON_MODULE, "gitpolytree.provision.reuse.spare", store.root, key)
    process.detach(["sh", "-c", script, "git-poly-spare", *program])


def make(store: InstallStore, entry: StoredInstall) -> None:
    with locks.hold_if_free(entry.paths.top) as is_free:
        if not is_free or os.path.isdir(entry.paths.spare) or not store.has_room_for(entry.size):
            return
        with store.draft() as draft:
            copy = join(draft, "spare")
            os.mkdir(copy)
            trees.copy_out(entry.paths.tree, copy, entry.read_items())
            os.rename(copy, entry.paths.spare)


def main(root: str, key: str) -> None:
    store = InstallStore(root)
    with suppress(OSError, DoubtError):
        if entry := store.find(key):
            try:
                make(store, entry)
            except trees.DamagedError:
                store.discard(entry.paths.top)
        store.trim()


if __name__ == "__main__":
    main(*sys.argv[1:])
