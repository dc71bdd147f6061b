"""Which git is installed."""

from gitpolytree.errors import NotFoundError
from gitpolytree.git import command
from gitpolytree.git.handle import Git

_OLDEST = (2, 38)


def require_supported() -> str:
    """Returns the version, such as 2.39. An older git would fail in the middle of a change."""
    major, minor = command.read(Git("/"), "version").text.split()[2].split(".")[:2]
    if (int(major), int(minor)) < _OLDEST:
        raise NotFoundError(f"git {major}.{minor} is too old", "install git 2.38 or newer")
    return f"{major}.{minor}"
