"""What describes an agent, what its adapter is given, and what the adapter gives back."""

import os
from collections.abc import Callable, Mapping, Sequence
from types import MappingProxyType
from typing import Any, NamedTuple

from gitpolytree import files
from gitpolytree.sets import generated
from gitpolytree.sets.model import Member, Record

Hooks = dict[str, Any]  # the `hooks` of a .claude/settings.json


class McpServer(NamedTuple):
    """An MCP server from a repo's .mcp.json, or our own."""

    name: str  # made unique across the set
    member: Member
    spec: dict[str, Any]
    inherits: tuple[str, ...] = ()  # variables that it needs, from an agent that passes on few

    @property
    def is_local(self) -> bool:
        """Whether it is a program to start, and not a URL."""
        return "command" in self.spec


class AgentInput(NamedTuple):
    """All that one launch is to show the agent."""

    record: Record
    host: Member
    siblings: list[Member]  # the other members that have a worktree
    brief: str
    servers: list[McpServer]
    hooks: dict[Member, Hooks]
    git_paths: list[str]  # what the agent's own sandbox has to write for it to commit
    user_args: Sequence[str]  # the words after --
    sandboxed: bool = False  # in a sandbox of ours
    headless: bool = False

    def generated_path(self, *parts: str) -> str:
        """Each host has its own folder, because several agents may run at once."""
        return os.path.join(self.record.paths.generated, self.host.name, *parts)

    def brief_path_above_host(self, name: str) -> str | None:
        """A file in the set's folder, for an agent that looks for instructions above its own.

        None if the host's worktree is somewhere else, or if the user has a file of that name.
        """
        folder = self.record.paths.folder
        if not files.is_within(self.host.path, folder):
            return None
        path = os.path.join(folder, name)
        if os.path.lexists(path) and not generated.is_brief(path):
            return None
        return path


class Additions(NamedTuple):
    """What an adapter adds to the agent's plain command."""

    brief_path: str
    files: dict[str, str]  # the content of each file to write, the brief included
    args: Sequence[str] = ()
    env: Mapping[str, str] = MappingProxyType({})
    skipped_servers: Sequence[McpServer] = ()  # those that this agent cannot be given


class Login(NamedTuple):
    """Where an agent keeps its login, which a sandbox is given a copy of."""

    files: tuple[str, ...] = ()  # below HOME
    variable_prefixes: tuple[str, ...] = ()
    folder: str = ""  # the folder below HOME that `folder_variable` moves elsewhere
    folder_variable: str = ""


class ConditionalArgs(NamedTuple):
    """Arguments that are added for each sibling that has the file."""

    file: str
    args: tuple[str, ...]


def _brief_in_a_variable(given: AgentInput) -> Additions:
    path = given.generated_path("brief.md")
    return Additions(path, {path: given.brief}, env={"POLY_BRIEF": path})


def _no_leading_args(given: AgentInput, cmd: Sequence[str]) -> list[str]:
    return []


def _no_conversation(folder: str) -> list[str]:
    return []


class Agent(NamedTuple):
    name: str

    # The poly.agent.NAME.* keys set these.
    cmd: tuple[str, ...]
    attach: tuple[str, ...] = ()
    attach_if_exists: tuple[ConditionalArgs, ...] = ()
    prompt: tuple[str, ...] = ("{prompt}",)
    headless: tuple[str, ...] = ()  # in place of `prompt`; it may begin with a subcommand
    resume: tuple[str, ...] = ()
    fork: tuple[str, ...] = ()
    env: Mapping[str, str] = MappingProxyType({})

    # Only a built-in agent has its own values for these.
    additions: Callable[[AgentInput], Additions] = _brief_in_a_variable
    # The arguments that go before the attached folders.
    leading_args: Callable[[AgentInput, Sequence[str]], list[str]] = _no_leading_args
    # The arguments that fork the last conversation held in another folder, if there is one.
    fork_from: Callable[[str], list[str]] = _no_conversation
    # The same for a headless run, if that cannot fork in the usual ways.
    headless_fork_from: Callable[[str], list[str]] | None = None
    # For an agent whose `resume` may pick another folder's conversation. This is given its
    # command, the right folder and the host's. If those differ it makes a copy, which needs `fork`.
    continue_from: Callable[[Sequence[str], str, str], list[str]] | None = None
    drops_prompt_on_resume: bool = False
    reports: bool = False  # `additions` gives it hooks that run `git poly report`
    confines_its_shell: bool = False  # by default, its commands can write only the worktrees
    attach_grants_writing: bool = False  # then references are left out; it can read them anyway
    host_reads: tuple[str, ...] = ()  # the instruction files that it loads by itself in the host
    sibling_reads: tuple[str, ...] = ()  # and those that it loads in an attached folder
    runs_sibling_servers: bool = False
    runs_sibling_hooks: bool = False
    login: Login = Login()
