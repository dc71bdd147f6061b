"""What a set and its members are."""

import os
from enum import StrEnum
from typing import NamedTuple

from gitpolytree import files
from gitpolytree.config.keys import Sandbox
from gitpolytree.config.repos import Repo
from gitpolytree.git import layout, refs
from gitpolytree.git.handle import Git
from gitpolytree.sets.paths import SetPaths


class Origin(StrEnum):
    """Whose code a member began as."""

    OWN = "own"  # a new branch
    BRANCH = "branch"  # a branch that existed already
    FORK = "fork"  # a pull request from someone's fork


class Health(StrEnum):
    OK = "ok"
    MISSING = "missing"  # the worktree's folder is gone
    BROKEN = "broken"  # the folder is there, but it and the clone have lost each other
    INCOMPLETE = "incomplete"  # a change to the set is running, or was cut short


class Member(NamedTuple):
    """One repo's worktree in a set."""

    name: str
    clone: str
    path: str
    branch: str | None = None  # None for a reference, which is detached and read-only
    base: str = ""  # a full ref, or a commit
    base_commit: str = ""  # where the base was when the member was made or last synced
    first_commit: str = ""  # what was first checked out
    default_branch: str = ""  # a full ref, if the repo has a default branch
    remote: str | None = None
    push_remote: str | None = None  # a remote's name, or a fork's URL
    push_branch: str | None = None  # a fork's own name for the branch
    made_branch: bool = False
    origin: Origin = Origin.OWN
    port: int | None = None
    untrusted: bool = False  # a sandbox or a stranger wrote its files; this is not stored

    @property
    def reference(self) -> bool:
        return self.branch is None

    @property
    def repo(self) -> Repo:
        return Repo(self.name, self.clone)

    @property
    def git(self) -> Git:
        """Git in the worktree. A hook could be among its files, so none runs if it is untrusted."""
        return Git(self.path, hooks=not self.untrusted)

    @property
    def clone_git(self) -> Git:
        return Git.at(self.clone)

    @property
    def pushes_to_url(self) -> bool:
        target = self.push_remote or ""
        return ":" in target or target.startswith(("/", "."))

    @property
    def tracking_ref(self) -> str | None:
        """Where the clone remembers the pushed branch."""
        if not self.branch or not self.push_remote or self.pushes_to_url:
            return None
        return f"refs/remotes/{self.push_remote}/{self.branch}"

    def is_default_branch(self, branch: str | None) -> bool:
        return branch == refs.branch_of(self.default_branch, self.remote)

    def is_base_branch(self, branch: str | None) -> bool:
        """Whether this is the default branch or the member's base, and so not its own."""
        is_base = branch == refs.branch_of(self.base, self.remote) and branch != self.branch
        return is_base or self.is_default_branch(branch)

    def health(self) -> Health:
        git_dir = layout.pointed_git_dir(self.path)
        registered = layout.registered_path(git_dir) if git_dir else None
        if (
            git_dir
            and registered
            and files.is_same_place(registered, self.path)
            and self._owns(git_dir)
        ):
            return Health.OK
        if os.path.isdir(self.path) and os.listdir(self.path):
            return Health.BROKEN
        return Health.MISSING

    def _owns(self, git_dir: str) -> bool:
        """Another clone's worktree may have been put in this member's place."""
        if not layout.git_dir(self.clone):
            return False
        parent = os.path.join(layout.common_dir(self.clone), "worktrees")
        return files.is_same_place(os.path.dirname(git_dir), parent)


class Record(NamedTuple):
    """A set: one feature, with a member for each of its repos."""

    name: str
    paths: SetPaths
    branch: str
    members: tuple[Member, ...] = ()
    host: str = ""  # the member that agents start in
    created: float = 0
    agent: str | None = None
    terminal: str | None = None
    sandbox: Sandbox | None = None
    subshell: bool | None = None
    team: str | None = None
    prompt: str | None = None  # a teammate's task, until it is first started
    issue: str | None = None
    parent: str | None = None  # the name of the set that it is stacked on
    port_blocks: tuple[int, ...] = ()
    discovered: bool = False  # its worktrees were made by hand or by another tool

    @property
    def key(self) -> str:
        return self.paths.key

    @property
    def writable(self) -> list[Member]:
        return [member for member in self.members if not member.reference]

    @property
    def shown_folder(self) -> str | None:
        """The folder that holds the members. A discovered set's are scattered."""
        return None if self.discovered else self.paths.folder

    @property
    def was_sandboxed(self) -> bool:
        return os.path.isdir(self.paths.sandbox)

    def member(self, name: str) -> Member | None:
        return next((member for member in self.members if member.name == name), None)

    def with_members(self, *changed: Member) -> "Record":
        """The record with these members replaced, or added at the end."""
        members = {member.name: member for member in (*self.members, *changed)}
        return self._replace(members=tuple(members.values()))

    def environment(self, member: Member | None = None) -> dict[str, str]:
        """The POLY_* variables: the set's for an agent, and a member's too for a hook."""
        env = {
            "POLY_SET": self.name,
            "POLY_SET_DIR": self.shown_folder or "",
            "POLY_BRANCH": self.branch,
        }
        if member:
            env["POLY_REPO"] = member.name
            env["POLY_SOURCE"] = member.clone
            env["POLY_PORT"] = str(member.port or "")
        return env
