"""Which sandbox a set is in, and whether anything is running there."""

import fcntl
import os
from collections.abc import Iterator
from contextlib import contextmanager
from os.path import join
from typing import NamedTuple

from gitpolytree import files, locks
from gitpolytree.config.keys import Sandbox
from gitpolytree.sets import running_agents
from gitpolytree.sets.model import Record
from gitpolytree.sets.paths import SetPaths


class SandboxPaths:
    """A set's files for its sandboxes."""

    def __init__(self, paths: SetPaths) -> None:
        self.sessions = join(paths.sandbox, "sessions")  # each open session shares a lock on it
        self.networks = join(paths.sandbox, "networks")
        self.channels = join(paths.sandbox, "channels")  # each agent's folder for its reports
        self.copies = join(paths.sandbox, "copies.json")  # what was copied into the home
        self.system_files = join(paths.sandbox, "system")  # shown in place of the machine's own


class Activity(NamedTuple):
    """What may be writing in a set's members now."""

    anything: bool  # an agent, or a server or command in the sandbox
    agent: bool


def kind(record: Record) -> Sandbox:
    return chosen(record) or Sandbox.NONE


def chosen(record: Record) -> Sandbox | None:
    """The sandbox that the set was last given, or None if the config decides.

    A discovered set has no stored record, and the first release did not store what `link` was
    told. For those, it is the sandbox whose mark is the newest.
    """
    if record.sandbox or not record.was_sandboxed:
        return record.sandbox
    used = {each: files.modified(record.paths.sandbox_mark(each)) for each in Sandbox}
    last = max(used, key=lambda each: used[each])
    return last if used[last] else None


def has_agent(record: Record) -> bool:
    """Whether an agent is running in the set's sandbox."""
    return _has_session(record) and bool(running_agents.running(record))


def activity(record: Record) -> Activity:
    agent = bool(running_agents.running(record))
    return Activity(anything=agent or _has_session(record), agent=agent)


def _has_session(record: Record) -> bool:
    return is_shared(SandboxPaths(record.paths).sessions)


@contextmanager
def sharing(path: str) -> Iterator[None]:
    """Hold a lock that any number of processes can hold at once."""
    os.makedirs(os.path.dirname(path), exist_ok=True)
    with open(path, "ab") as file:
        fcntl.flock(file, fcntl.LOCK_SH)
        yield


def is_shared(path: str) -> bool:
    """Whether some process is `sharing` this file."""
    try:
        with locks.hold_if_free(path) as is_free:
            return not is_free
    except FileNotFoundError:
        return False
