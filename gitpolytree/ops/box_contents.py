"""Putting together one stay's box from a set, its config and its agent."""

import os
from contextlib import ExitStack

from gitpolytree import files, parallel
from gitpolytree.agents.base import Agent
from gitpolytree.agents.table import login_path
from gitpolytree.git import layout
from gitpolytree.model import Member, Record
from gitpolytree.ops.context import Context
from gitpolytree.provision.installers import INSTALLERS
from gitpolytree.sandboxes import furnishing, proxy
from gitpolytree.sandboxes.base import Backend, Box, Mount
from gitpolytree.sandboxes.container import Container
from gitpolytree.sets import live


def _programs(agent: Agent | None, off_limits: list[str]) -> list[str]:
    tools = sorted({"git", "socat", *(installer.tool for installer in INSTALLERS)})
    paths = furnishing.program_paths([*(agent.cmd[:1] if agent else ()), *tools])
    return [
        path
        for path in paths
        if not any(files.is_within(path, no) or files.is_within(no, path) for no in off_limits)
    ]


def assemble(
    ctx: Context,
    record: Record,
    agent: Agent | None,
    backend: Backend,
    label: str,
    network: str,
    stay: ExitStack,
) -> Box:
    """What has to run for as long as the box does is ended by `stay`."""
    config, running = ctx.config, bool(live.agents(record))
    members = [member for member in record.members if layout.health(member.path) == "ok"]
    clones = [path for m in members for path in (m.source, layout.common_dir(m.source))]
    off_limits = [ctx.store.root, *clones, *(member.path for member in members)]
    image = backend.image(config, off_limits, ctx.events) if isinstance(backend, Container) else ""

    def furnish(member: Member) -> tuple[list[Mount], dict[str, str]]:
        folder = record.member_state(member.name, "box")
        return furnishing.member_mounts(member, folder, ctx.config_of(member), running)

    furnished = parallel.run_all(furnish, members, ctx.jobs)
    home = record.state("box", "home")
    logins = {name: login_path(agent, name) for name in agent.login_files} if agent else {}
    furnishing.furnish_home(home, config, logins)
    os.makedirs(record.generated_dir, exist_ok=True)
    mounts = [Mount(record.path or record.generated_dir), Mount(home, writable=True)]
    mounts += [Mount(path) for path in config.all("sandboxRead") if os.path.exists(path)]
    mounts += [mount for own, _ in furnished for mount in own]
    door = None
    if network == "allow":
        door = stay.enter_context(proxy.running(config.all("allowHost")))
        mounts.append(Mount(os.path.dirname(door.socket)))
    return Box(
        label=label,
        folder=record.state("box"),
        home=home,
        mounts=mounts,
        programs=_programs(agent, off_limits),
        private=[os.path.realpath(os.path.expanduser("~")), ctx.store.root, *clones],
        git_dirs={path: folder for _, folders in furnished for path, folder in folders.items()},
        caches=furnishing.caches(),
        network=network,
        proxy=door,
        image=image,
    )
