"""The shell in which the user lands when the agent exits."""

import os
import shutil

from gitpolytree import files, process
from gitpolytree.errors import NotFoundError
from gitpolytree.events import Events
from gitpolytree.provision.commands import clean_environment
from gitpolytree.sets.model import Record

_MARK = "POLY_SUBSHELL"


def is_around_us() -> bool:
    """Whether this command was typed in such a shell."""
    return _MARK in os.environ


def enter(events: Events, record: Record, folder: str) -> None:
    """Run the user's shell in the folder, until they leave it."""
    if not os.path.isdir(folder):  # the agent may have removed the set
        return
    events.note(f"You are in a shell in {files.shorten(folder)}; `exit` leaves it.")
    env = {**clean_environment(record), **record.environment(), _MARK: "1", "PWD": folder}
    for name in (os.environ.get("SHELL") or "bash", "bash", "sh"):
        shell = shutil.which(name)
        if not shell:
            continue
        try:
            process.attach([shell], cwd=folder, env={**env, "SHELL": shell})
            return
        except (OSError, NotFoundError):
            events.warn(f"cannot run the shell {shell}")
