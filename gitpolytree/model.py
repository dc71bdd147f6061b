"""The values that every layer shares. NamedTuples, because dataclasses slow each start."""

import os
from collections.abc import Mapping
from typing import NamedTuple


class Repo(NamedTuple):
    """A clone. `path` is its main checkout, or the git folder of a bare one."""

    name: str
    path: str


class Member(NamedTuple):
    name: str
    source: str
    path: str
    branch: str | None = None  # None for a reference
    base: str = ""  # a full ref name, or a commit
    base_start: str = ""  # the base's commit when the member was made or last synced
    start: str = ""  # the commit that was first checked out
    trunk: str = ""  # the full ref of the repo's default branch
    remote: str | None = None
    push_remote: str | None = None  # a remote's name, or a fork's URL
    push_branch: str | None = None  # a fork's own name for the branch
    made_branch: bool = False
    origin: str = "own"  # whose code it began as: own, branch or fork
    port: int | None = None

    @property
    def reference(self) -> bool:
        return self.branch is None

    @property
    def repo(self) -> Repo:
        return Repo(self.name, self.source)


class Record(NamedTuple):
    name: str
    path: str  # empty for a discovered set, which has no folder
    state_dir: str
    branch: str
    members: tuple[Member, ...] = ()
    host: str = ""
    created: float = 0
    agent: str | None = None
    terminal: str | None = None
    sandbox: str | None = None
    subshell: bool | None = None
    team: str | None = None
    prompt: str | None = None  # a teammate's task, until it is first started
    issue: str | None = None
    port_blocks: tuple[int, ...] = ()

    @property
    def discovered(self) -> bool:
        return not self.path

    @property
    def folder(self) -> str:
        return os.path.basename(self.state_dir)

    @property
    def writable(self) -> list[Member]:
        return [member for member in self.members if not member.reference]

    @property
    def generated_dir(self) -> str:
        """For files made for agents: outside every worktree, and apart from our records."""
        return os.path.join(self.path or self.state_dir, ".poly")

    def state(self, *parts: str) -> str:
        return os.path.join(self.state_dir, *parts)

    def member_state(self, name: str, *parts: str) -> str:
        """What is kept for one member; it goes to the trash, and comes back, with that member."""
        return self.state("members", name, *parts)

    def member(self, name: str) -> Member | None:
        return next((member for member in self.members if member.name == name), None)

    def with_members(self, *changed: Member) -> "Record":
        """The record with these members replaced, or added at the end."""
        members = {member.name: member for member in (*self.members, *changed)}
        return self._replace(members=tuple(members.values()))

    def environment(self, member: Member | None = None) -> dict[str, str]:
        """The POLY_* variables: the set's for an agent, and a member's too for a hook."""
        env = {"POLY_SET": self.name, "POLY_SET_DIR": self.path, "POLY_BRANCH": self.branch}
        if member:
            port = str(member.port or "")
            env |= {"POLY_REPO": member.name, "POLY_SOURCE": member.source, "POLY_PORT": port}
        return env


class Launch(NamedTuple):
    """A program to start: an agent makes one, a sandbox wraps it, a terminal runs it."""

    argv: list[str]
    env: Mapping[str, str]
    cwd: str
    inherit: tuple[str, ...] | None = None  # variables passed on; None for all
