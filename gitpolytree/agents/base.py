"""What describes an agent, and how that becomes a command line."""

import os
from collections.abc import Callable, Sequence
from typing import Any, NamedTuple

from gitpolytree.model import Launch, Member, Record
from gitpolytree.text import expand


class Server(NamedTuple):
    """An MCP server from a repo's .mcp.json."""

    name: str  # made unique across the set
    member: Member
    spec: dict[str, Any]


class Scene(NamedTuple):
    """All that one launch is to show the agent."""

    record: Record
    host: Member
    brief: str
    servers: list[Server]
    hooks: list[tuple[Member, dict[str, Any]]]
    git_paths: list[str]  # what its own sandbox must write for it to commit
    own_args: Sequence[str]  # from its cmd and from the user

    @property
    def siblings(self) -> list[Member]:
        return [member for member in self.record.members if member.name != self.host.name]

    def generated(self, *parts: str) -> str:
        """Several agents may run at once, from different hosts."""
        return os.path.join(self.record.generated_dir, self.host.name, *parts)

    def has_flag(self, *flags: str) -> bool:
        return any(arg.partition("=")[0] in flags for arg in self.own_args)


class Extras(NamedTuple):
    args: list[str]
    env: dict[str, str]
    files: dict[str, str]  # the brief first
    first: tuple[str, ...] = ()  # arguments that go before the attached folders
    skipped: tuple[Server, ...] = ()


def _plain(scene: Scene) -> Extras:
    path = scene.generated("brief.md")
    return Extras([], {"POLY_BRIEF": path}, {path: scene.brief})


class Agent(NamedTuple):
    name: str
    cmd: tuple[str, ...]
    attach: tuple[str, ...] = ()
    prompt: tuple[str, ...] = ("{prompt}",)
    resume: tuple[str, ...] = ()
    fork: tuple[str, ...] = ()
    env: tuple[tuple[str, str], ...] = ()
    attach_if_exists: tuple[tuple[str, ...], ...] = ()
    extras: Callable[[Scene], Extras] = _plain
    attach_grants_writing: bool = False  # so references are left out; it can read them anyway
    host_reads: tuple[str, ...] = ()  # instruction files that it loads by itself
    sibling_reads: tuple[str, ...] = ()
    runs: tuple[str, ...] = ()  # what of a sibling's it can be made to run: servers, hooks
    fork_from: Callable[[str], list[str]] | None = None  # a conversation held in another folder
    login_files: tuple[str, ...] = ()  # below HOME
    login_env: tuple[str, ...] = ()  # prefixes of the variables that a sandbox lets in
    home_variable: tuple[str, str] | None = None  # the variable that moves that folder of HOME


def build(
    agent: Agent, scene: Scene, session: Sequence[str], args: Sequence[str], prompt: str | None
) -> tuple[Launch, Extras]:
    """`session` are the arguments that resume or fork."""
    extras = agent.extras(scene)
    attached = []
    for member in scene.siblings:
        values = {"dir": member.path, "name": member.name}
        if not (member.reference and agent.attach_grants_writing):
            attached += expand(agent.attach, values)
        for name, *words in agent.attach_if_exists:
            attached += (
                expand(words, values) if os.path.exists(os.path.join(member.path, name)) else []
            )
    subcommand, flags = (session, ()) if session and session[0][0] != "-" else ((), session)
    argv = [*agent.cmd, *subcommand, *extras.first, *attached, *extras.args, *flags, *args]
    if prompt:
        argv += expand(agent.prompt, {"prompt": prompt})
    values = {
        "dirs": os.pathsep.join(m.path for m in scene.siblings),
        "brief": next(iter(extras.files)),
    }
    own = {key: expand([value], values)[0] for key, value in agent.env}
    return Launch(argv, scene.record.environment() | extras.env | own, scene.host.path), extras
