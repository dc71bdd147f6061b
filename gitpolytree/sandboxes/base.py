"""What a sandbox holds, whichever program builds it."""

import re
import sys
from collections.abc import Mapping
from typing import NamedTuple, Protocol

from gitpolytree.config.keys import Sandbox
from gitpolytree.process import Launch

# The kind for hints to name. The os sandbox is bubblewrap, which only Linux has.
HAS_OS_SANDBOX = sys.platform == "linux"
SUGGESTED_KIND = Sandbox.OS if HAS_OS_SANDBOX else Sandbox.DOCKER


# These would also steer the programs that start a sandbox, which run outside it.
_READ_OUTSIDE = re.compile(
    r"(LD|DYLD|DOCKER|CONTAINERS?|PODMAN|XDG|BASH|SSL)_.*|.*_(PROXY|proxy)"
    r"|HOME|PATH|ENV|TMPDIR|GCONV_PATH|LOCPATH|SHELLOPTS"
)


def split_environment(env: Mapping[str, str]) -> tuple[dict[str, str], dict[str, str]]:
    """The variables to set by an argument, and those to hand over in the environment.

    Most go in the environment, because other users can read a command line.
    """
    as_arguments = {name: value for name, value in env.items() if _READ_OUTSIDE.fullmatch(name)}
    return as_arguments, {name: value for name, value in env.items() if name not in as_arguments}


class Mount(NamedTuple):
    """Everything appears at its own path, unless a `source` stands in for it."""

    path: str
    writable: bool = False
    source: str | None = None


class Cache(NamedTuple):
    """A package cache of the user's. The sandbox reads it, and its own writes are thrown away."""

    variable: str  # tells the package manager where `home` is
    home: str
    shared: str  # `home`, or just the folder in it that holds packages and no credentials


class SandboxContents(NamedTuple):
    label: str  # the same for every sandbox of one set
    home: str
    mounts: list[Mount]
    env: dict[str, str]
    programs: list[str]  # the host's files and folders that the agent and tools need
    hidden: list[str]  # private folders, to hide even where a system folder holds them
    caches: list[Cache]
    seccomp_file: str  # for bubblewrap, at a path that the sandbox cannot write
    image: str  # for a container
    session: str = ""  # tells this session's containers from the set's others
    holder: str = ""  # the process id, or the container's name, whose network is joined

    def ordered_mounts(self) -> list[Mount]:
        """Parents come first. Where two want one path, the read-only one wins."""
        by_path: dict[str, Mount] = {}
        for mount in self.mounts:
            if mount.path not in by_path or not mount.writable:
                by_path[mount.path] = mount
        return sorted(by_path.values(), key=lambda mount: mount.path.split("/"))


class Backend(Protocol):
    def check(self) -> None:
        """Raise unless it can give its guarantees on this machine. Call it before `wrap`."""

    def wrap(self, contents: SandboxContents, launch: Launch, *, terminal: bool) -> Launch:
        """The command that runs the launch inside. `terminal` says that it will have one."""
