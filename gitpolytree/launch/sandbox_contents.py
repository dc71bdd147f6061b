"""Getting ready all that a set's sandbox holds: the members, a home, tools and an image."""

import os

from gitpolytree import files, parallel
from gitpolytree.agents import registry
from gitpolytree.agents.base import Agent
from gitpolytree.config.keys import Sandbox
from gitpolytree.git import layout
from gitpolytree.launch import sandbox_choice
from gitpolytree.provision.installers import INSTALLERS
from gitpolytree.sandboxes import agent_settings, home, host_tools, images, member_mounts
from gitpolytree.sandboxes.base import Contents, Mount
from gitpolytree.sets import running_agents
from gitpolytree.sets.context import Context
from gitpolytree.sets.model import Health, Member, Record


def label(record: Record) -> str:
    """What the set's containers are known by."""
    return files.digest(record.paths.state)[:16]


def prepare(
    ctx: Context, record: Record, kind: Sandbox, agent: Agent | None, proxy_socket: str | None
) -> Contents:
    members = [member for member in record.members if member.health() is Health.OK]
    clones = []
    for member in members:
        clones += [member.clone, layout.common_dir(member.clone)]
    off_limits = [ctx.store.root, *clones, *(member.path for member in members)]

    image = ""
    if kind in sandbox_choice.CONTAINERS:
        image = images.ensure(kind, ctx.config, off_limits, ctx.events)

    paths = record.paths
    os.makedirs(paths.generated, exist_ok=True)
    home.prepare(paths, ctx.config)
    if agent:
        logins = registry.login_paths(agent)
        home.refresh(paths, agent.name, agent_settings.copies(record, agent.name, logins))

    mounts = [Mount(paths.folder), Mount(paths.sandbox_home, writable=True)]
    mounts += [Mount(path) for path in ctx.config.all("sandboxRead") if os.path.exists(path)]
    mounts += _prepare_members(ctx, record, members)
    if proxy_socket:
        mounts.append(Mount(os.path.dirname(proxy_socket)))

    return Contents(
        label=label(record),
        home=paths.sandbox_home,
        mounts=mounts,
        programs=_programs(agent, off_limits),
        hidden=[os.path.realpath(os.path.expanduser("~")), ctx.store.root, *clones],
        caches=host_tools.caches(),
        network=sandbox_choice.network_for(ctx, record),
        proxy_socket=proxy_socket,
        seccomp_file=paths.sandbox_seccomp,
        image=image,
    )


def _prepare_members(ctx: Context, record: Record, members: list[Member]) -> list[Mount]:
    agent_running = bool(running_agents.running(record))

    def prepare_one(member: Member) -> list[Mount]:
        paths = record.paths.member(member.name)
        config = ctx.config_of(member)
        return member_mounts.prepare(member, paths, config, agent_running=agent_running)

    mounts = []
    for own_mounts in parallel.run_all(prepare_one, members, ctx.jobs):
        mounts += own_mounts
    return mounts


def _programs(agent: Agent | None, off_limits: list[str]) -> list[str]:
    """Nothing is taken from a repo or a set, nor any folder that would bring one along."""
    names = sorted({"git", "socat", *(installer.tool for installer in INSTALLERS)})
    if agent:
        names.insert(0, agent.cmd[0])

    def overlaps(path: str) -> bool:
        return any(files.is_within(path, no) or files.is_within(no, path) for no in off_limits)

    return [path for path in host_tools.program_paths(names) if not overlaps(path)]
