"""Temporary files and folders."""

import os
import tempfile
from collections.abc import Iterable, Iterator
from contextlib import ExitStack, contextmanager
from typing import IO

_SPARE_BYTES = 256 * 1024


def folder() -> tempfile.TemporaryDirectory[str]:
    return tempfile.TemporaryDirectory(prefix="git-poly-")


def file_in_memory() -> IO[bytes]:
    """Or on the disk, if the system has no folder in memory."""
    memory = "/dev/shm" if os.access("/dev/shm", os.W_OK) else None
    return tempfile.TemporaryFile(buffering=0, dir=memory)


@contextmanager
def spare_room(folders: Iterable[str]) -> Iterator[None]:
    """Hold a little space on each folder's disk until the block ends.

    If the disk fills up inside the block, this is the room in which the change can be undone.
    """
    one_for_each_disk = {os.stat(folder).st_dev: folder for folder in folders}
    with ExitStack() as held:
        for folder in one_for_each_disk.values():
            file = held.enter_context(tempfile.TemporaryFile(dir=folder))
            file.write(os.urandom(_SPARE_BYTES))  # random, so that no disk can compress it
            file.flush()
        yield
