"""What the forges have in common."""

import json
import re
from abc import ABC, abstractmethod
from typing import Any, NamedTuple

from gitpolytree import process, text
from gitpolytree.errors import NotFoundError, PolyError, UnreachableError

_URL = re.compile(r"(?:(\w+)://)?(?:[^@/]+@)?([^/:]+)(?(1)(:\d+)?/|:/?)(.+?)(?:\.git)?/*")
_REFUSED = re.compile(
    r"rate limit|\b(401|403|429)\b|auth login|unauthorized|bad credentials"
    r"|error connecting|dial tcp|connection refused|no such host|timeout",
    re.I,
)
_MISSING = re.compile(r"could not resolve to a|\b404\b|not found", re.I)


class Project(NamedTuple):
    host: str
    path: str  # owner/repo

    @property
    def owner(self) -> str:
        return self.path.rpartition("/")[0]


def parse_url(url: str) -> Project | None:
    """The project that a remote's URL names; None for a folder."""
    match = _URL.fullmatch(url)
    if not match or url.startswith(("file:", "/", ".")):
        return None
    port = match[3] if match[1] in ("http", "https") and match[3] else ""
    return Project(match[2].lower() + port, match[4])


class Pull(NamedTuple):
    number: int
    url: str
    state: str  # open, draft, merged or closed
    branch: str
    base: str
    fork: str | None  # the path of the project it comes from, if that is another
    body: str = ""
    checks: str | None = None  # passing, failing or pending


class Forge(ABC):
    program: str
    pull_ref: str

    def __init__(self, cwd: str, project: Project | None, timeout: float = 120) -> None:
        """With no project, the program works it out from the folder."""
        self.cwd = cwd
        self.project = project
        self.timeout = timeout

    @abstractmethod
    def view(self, number: int) -> Pull: ...

    @abstractmethod
    def for_branch(self, branch: str, checks: bool = False) -> list[Pull]:
        """Newest first. Strangers' forks may have a branch of the same name."""

    @abstractmethod
    def create(
        self, branch: str, fork: Project | None, base: str, title: str, body: str, draft: bool
    ) -> str:
        """Returns what the program printed, which ends in the URL."""

    @abstractmethod
    def set_body(self, number: int, body: str) -> None: ...

    def call(self, *args: str, stdin: str = "") -> str:
        if not process.which(self.program):
            message = f"pull requests need '{self.program}', which is not installed"
            raise NotFoundError(message, f"install it, then: {self.program} auth login")
        env = {
            "NO_COLOR": "1",
            "CLICOLOR_FORCE": None,
            "GH_FORCE_TTY": None,
            "GH_PROMPT_DISABLED": "1",
        }
        argv, data = [self.program, *args], stdin.encode(errors="replace")
        result = process.run(
            argv, cwd=self.cwd, env=env, stdin=data, session=True, timeout=self.timeout
        )
        if result.code == 0:
            return result.text
        said = " ".join(result.err.split())
        message = f"{self.program} failed:{text.tail(result.err, 6)}"
        if re.search(r"rate limit|\b429\b", said, re.I):
            raise UnreachableError(message, "the forge's rate limit was reached; try again later")
        if result.code == 4 or _REFUSED.search(said):
            raise UnreachableError(
                message, f"check the network, and log in: {self.program} auth login"
            )
        if _MISSING.search(said):
            raise NotFoundError(message, "check the number and the repo")
        raise PolyError(message, "mend that, then run the same command again")

    def ask(self, *args: str) -> Any:
        try:
            return json.loads(self.call(*args))
        except ValueError:
            raise PolyError(
                f"{self.program} did not answer in JSON", f"upgrade {self.program}"
            ) from None
