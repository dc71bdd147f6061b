"""Locks between git poly commands. They use flock, so the kernel frees a dead process's lock."""

import fcntl
import os
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager

from gitpolytree.errors import RefusedError

# Set for git and for the user's hooks, which we wait for while we may be holding locks.
CALLED_BY_US = "POLY_IN_HOOK"

_HOOK_PATIENCE_SECONDS = 3


@contextmanager
def hold(
    path: str, *, create: bool = False, on_wait: Callable[[], object] = lambda: None
) -> Iterator[None]:
    """Lock a folder, or a file that we `create`, and wait for it if need be."""
    with _opened(path, create=create) as descriptor:
        if not _take(descriptor):
            if CALLED_BY_US in os.environ:
                _wait_briefly(descriptor, path)
            else:
                on_wait()
                fcntl.flock(descriptor, fcntl.LOCK_EX)
        yield


@contextmanager
def hold_if_free(path: str, *, create: bool = False) -> Iterator[bool]:
    """Lock it without waiting, and say whether that worked."""
    with _opened(path, create=create) as descriptor:
        yield _take(descriptor)


@contextmanager
def _opened(path: str, *, create: bool) -> Iterator[int]:
    descriptor = os.open(path, os.O_RDWR | os.O_CREAT if create else os.O_RDONLY, 0o600)
    try:
        yield descriptor
    finally:
        os.close(descriptor)


def _take(descriptor: int) -> bool:
    try:
        fcntl.flock(descriptor, fcntl.LOCK_EX | fcntl.LOCK_NB)
    except BlockingIOError:
        return False
    return True


def _wait_briefly(descriptor: int, path: str) -> None:
    """The holder may be the command that waits for this hook, and then neither would ever end."""
    deadline = time.monotonic() + _HOOK_PATIENCE_SECONDS
    while time.monotonic() < deadline:
        time.sleep(0.02)
        if _take(descriptor):
            return
    raise RefusedError(
        f"'{os.path.basename(path)}' is locked by the command that is running this hook",
        "change the set before or after that command",
    )
