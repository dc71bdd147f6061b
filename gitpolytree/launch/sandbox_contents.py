"""Getting ready what a set's sandbox holds besides its members: a home, settings and tools."""

import os
from os.path import basename, join

from gitpolytree import files, hashing
from gitpolytree.agents import registry
from gitpolytree.agents.base import Agent
from gitpolytree.git import layout
from gitpolytree.launch import sandbox_choice
from gitpolytree.provision.installers import INSTALLERS
from gitpolytree.sandboxes import (
    agent_settings,
    confined,
    home,
    host_tools,
    images,
    network,
    registries,
)
from gitpolytree.sandboxes.agent_settings import Copy
from gitpolytree.sandboxes.base import Cache, Mount, SandboxContents
from gitpolytree.sets.context import Context
from gitpolytree.sets.model import Health, Member, Record
from gitpolytree.sets.sandbox_state import SandboxPaths

# What installs and git hooks start, apart from the installers themselves.
_TOOLS = (
    "git",
    "git-lfs",
    "node",
    "npx",
    "python3",
    "uvx",
    "cargo",
    "go",
    "pre-commit",
    "lefthook",
)


def label(record: Record) -> str:
    """What the set's containers are known by."""
    return hashing.digest(record.paths.state)[:16]


def healthy_members(record: Record) -> list[Member]:
    return [member for member in record.members if member.health() is Health.OK]


def prepare(
    ctx: Context, record: Record, plan: network.NetworkPlan, agent: Agent | None
) -> SandboxContents:
    kind = plan.kind
    members = healthy_members(record)
    clones = []
    for member in members:
        clones += [member.clone, layout.common_dir(member.clone)]
    off_limits = [ctx.store.root, *clones, *(member.path for member in members)]

    paths = record.paths
    os.makedirs(paths.generated, exist_ok=True)
    home.prepare(paths, ctx.config)
    caches = host_tools.caches()
    tokens = ctx.config.flag("sandboxTokens")
    env = registries.environment(tokens=tokens)

    readable = [path for path in ctx.config.all("sandboxRead") if os.path.exists(path)]
    readable += registries.certificates().values()
    at_home = registries.copies(tokens=tokens)
    _warn_of_closed_ports(ctx, plan, {**at_home, **env})
    if agent:
        readable += _bring_agent_settings(ctx, record, plan, agent)
    mounts = [Mount(paths.folder), Mount(paths.sandbox_home, writable=True)]
    mounts += [Mount(path) for path in readable]
    mounts += _bring_registries(record, at_home, caches, tokens=tokens)

    image = ""
    programs = []
    if kind in sandbox_choice.CONTAINERS:
        image = images.ensure(kind, ctx.config, off_limits, ctx.events)
    else:
        programs = _programs(agent, off_limits)
        env |= host_tools.toolchain_variables()

    return SandboxContents(
        label=label(record),
        home=paths.sandbox_home,
        mounts=mounts,
        env=env,
        programs=programs,
        hidden=[os.path.realpath(os.path.expanduser("~")), ctx.store.root, *clones],
        caches=caches,
        seccomp_file=paths.sandbox_seccomp,
        image=image,
    )


def _warn_of_closed_ports(
    ctx: Context, plan: network.NetworkPlan, settings: dict[str, str]
) -> None:
    """`settings` holds the values of variables, and the content of files."""
    lines = "\n".join(f"{name}={value}" for name, value in settings.items())
    for port in network.closed_ports_named_in(lines, plan):
        ctx.warn_once(
            f"your settings name a server on localhost:{port}, which the sandbox cannot reach; "
            f"to allow it: git config --global --add poly.allowHost localhost:{port}"
        )


def _bring_agent_settings(
    ctx: Context, record: Record, plan: network.NetworkPlan, agent: Agent
) -> list[str]:
    """Returns the paths that the agent has to be able to read."""
    folder = record.paths.sandbox_home
    logins = registry.login_paths(agent)
    copies = agent_settings.copies(record, agent.name, logins)
    home.refresh(record.paths, agent.name, copies)

    settings = {name: os.environ[name] for name in registry.login_variables(agent)}
    settings |= {name: copies[name].content for name in agent_settings.EDITS if name in copies}
    _warn_of_closed_ports(ctx, plan, settings)

    for name, target in agent_settings.links(agent.name).items():
        confined.symlink(folder, name, target)
    if advice := agent_settings.login_advice(folder, agent.name, logins):
        ctx.events.warn(advice)
    return agent_settings.readable_paths(agent.name)


def _bring_registries(
    record: Record, at_home: dict[str, str], caches: list[Cache], *, tokens: bool
) -> list[Mount]:
    """Copy the user's files into the home. Those that are read elsewhere are mounted there."""
    home.refresh(record.paths, "registries", {name: Copy(text) for name, text in at_home.items()})

    elsewhere = registries.system_copies(tokens=tokens)
    for cache in caches:
        if cache.variable == "CARGO_HOME":  # cargo reads its settings from beside its cache
            for name, content in at_home.items():
                if name.startswith(".cargo/"):
                    elsewhere[join(cache.home, basename(name))] = content

    mounts = []
    for path, content in elsewhere.items():
        copy = join(SandboxPaths(record.paths).system_files, hashing.digest(path)[:12])
        files.write_if_changed(copy, content, mode=0o600)
        mounts.append(Mount(path, source=copy))
    return mounts


def _programs(agent: Agent | None, off_limits: list[str]) -> list[str]:
    """Nothing is taken from a repo or a set, nor any folder that would bring one along."""
    names = sorted({*_TOOLS, *(installer.tool for installer in INSTALLERS)})
    if agent:
        names.insert(0, agent.cmd[0])

    def overlaps(path: str) -> bool:
        return any(files.is_within(path, no) or files.is_within(no, path) for no in off_limits)

    paths = [*host_tools.program_paths(names), *host_tools.toolchain_folders()]
    return [path for path in paths if not overlaps(path)]
