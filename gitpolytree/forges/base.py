"""What the forges have in common."""

import json
import re
import shutil
from abc import ABC, abstractmethod
from collections.abc import Mapping
from enum import Enum, StrEnum, auto
from typing import Any, NamedTuple

from gitpolytree import process, text
from gitpolytree.errors import NotFoundError, PolyError, UnreachableError

DEFAULT_TIMEOUT = 120

_URL = re.compile(
    r"""
    (?:(?P<scheme>[\w+]+)://)?
    (?:[^@/]+@)?                        # a user
    (?P<host>[^/:]+)
    (?(scheme)(?P<port>:\d+)?/|:/?)     # without a scheme it is host:path, as for scp
    (?P<path>.+?)(?:\.git)?/*
    """,
    re.VERBOSE,
)

# What gh and glab say when they fail.
_RATE_LIMITED = r"rate limit|\b429\b|submitted too quickly"
_UNREACHABLE = (
    r"\b(401|403)\b|auth login|unauthorized|bad credentials"
    r"|error connecting|dial tcp|connection refused|no such host|timeout"
)
_MISSING = r"could not resolve to a|\b404\b|not found"
_EXIT_NOT_LOGGED_IN = 4

_PLAIN_OUTPUT = {
    "NO_COLOR": "1",
    "CLICOLOR_FORCE": None,
    "GH_FORCE_TTY": None,
    "GH_PROMPT_DISABLED": "1",
}


class ForgeProject(NamedTuple):
    host: str
    path: str  # owner/repo

    @property
    def owner(self) -> str:
        return self.path.rpartition("/")[0]


def parse_url(url: str) -> ForgeProject | None:
    """The project that a remote's URL names, or None for a folder."""
    match = _URL.fullmatch(url)
    if not match or url.startswith(("file:", "/", ".")):
        return None
    host = match["host"].lower()
    if match["port"] and match["scheme"] in ("http", "https"):  # an ssh port is not the API's
        host += match["port"]
    return ForgeProject(host, match["path"])


class PullState(StrEnum):
    OPEN = "open"
    DRAFT = "draft"
    MERGED = "merged"
    CLOSED = "closed"


class Checks(StrEnum):
    PASSING = "passing"
    FAILING = "failing"
    PENDING = "pending"


class Method(StrEnum):
    """How a forge merges a pull request."""

    MERGE = "merge"
    SQUASH = "squash"
    REBASE = "rebase"


class Mergeability(Enum):
    READY = auto()
    CONFLICTS = auto()
    BEHIND = auto()  # the repo only takes branches that are up to date
    BLOCKED = auto()  # by another of the repo's rules, such as a required review
    UNKNOWN = auto()  # the forge is still working it out


class Pull(NamedTuple):
    """A pull request, which GitLab calls a merge request."""

    number: int
    url: str
    state: PullState
    branch: str
    base: str
    fork: str | None  # the path of the project that it comes from, if that is another
    body: str = ""
    checks: Checks | None = None
    title: str = ""
    head: str = ""  # the commit that its branch is at
    merge_commit: str | None = None  # what merging it has put on the base

    @property
    def is_open(self) -> bool:
        return self.state in (PullState.OPEN, PullState.DRAFT)


class NewPull(NamedTuple):
    branch: str
    fork: ForgeProject | None
    base: str
    title: str
    body: str
    draft: bool


class PullEdit(NamedTuple):
    """What is None stays as it is."""

    title: str | None = None
    body: str | None = None
    base: str | None = None


class Readiness(NamedTuple):
    """What the forge says about merging one pull request now."""

    pull: Pull  # with its checks
    mergeability: Mergeability
    reason: str  # why it is blocked
    methods: list[Method]  # those allowed, the usual one first; none if the user may not merge


class Forge(ABC):
    program: str
    pull_ref: str  # where the remote keeps a pull request's commits; {} is its number
    template_path: str  # a pattern for where a repo keeps the text that descriptions begin as
    seconds_between_creations = 0.0

    def __init__(
        self, cwd: str, project: ForgeProject | None, timeout: float = DEFAULT_TIMEOUT
    ) -> None:
        """With no project, the program works it out from the folder."""
        self.cwd = cwd
        self.project = project
        self.timeout = timeout

    @abstractmethod
    def view(self, number: int) -> Pull: ...

    @abstractmethod
    def for_branch(self, branch: str, *, checks: bool = False) -> list[Pull]:
        """Newest first. Strangers' forks may have a branch of the same name."""

    @abstractmethod
    def create(self, pull: NewPull) -> str:
        """Returns what the program printed, which ends in the URL."""

    @abstractmethod
    def edit(self, pull: Pull, edit: PullEdit) -> None: ...

    @abstractmethod
    def readiness(self, number: int) -> Readiness: ...

    @abstractmethod
    def merge(self, pull: Pull, method: Method) -> None:
        """The forge refuses unless the branch is still at `pull.head`."""

    def call(self, *args: str, stdin: str = "", env: Mapping[str, str] | None = None) -> str:
        """Run the forge's program, and return its output."""
        if not shutil.which(self.program):
            message = f"pull requests need '{self.program}', which is not installed"
            hint = f"install it, then: {self.program} auth login"
            raise NotFoundError(message, self._or_no_forge(hint))
        result = process.run(
            [self.program, *args],
            cwd=self.cwd,
            env={**_PLAIN_OUTPUT, **(env or {})},
            stdin=stdin.encode(errors="replace"),
            own_session=True,
            timeout=self.timeout,
        )
        if result.code:
            failure = self._failure(result)
            failure.hint = self._or_no_forge(failure.hint)
            raise failure
        return result.text

    def _or_no_forge(self, hint: str) -> str:
        """No install or login helps if the remote is only a folder."""
        if self.project:
            return hint
        return (
            "the remote's URL names no forge; if there is none, leave out --pr, and land with "
            f"`git poly merge --direct`\nif there is one: {hint}"
        )

    def call_for_json(self, *args: str) -> Any:
        try:
            return json.loads(self.call(*args))
        except json.JSONDecodeError:
            message = f"{self.program} did not answer in JSON"
            raise PolyError(message, f"upgrade {self.program}") from None

    def _failure(self, result: process.Completed) -> PolyError:
        message = f"{self.program} failed:{text.tail(result.err, 6)}"
        said = " ".join(result.err.lower().split())
        if re.search(_RATE_LIMITED, said):
            return UnreachableError(message, "the forge's rate limit was reached; try again later")
        if result.code == _EXIT_NOT_LOGGED_IN or re.search(_UNREACHABLE, said):
            hint = f"check the network, and log in: {self.program} auth login"
            return UnreachableError(message, hint)
        if re.search(_MISSING, said):
            return NotFoundError(message, "check the number and the repo")
        return PolyError(message, "fix that, then run the same command again")
