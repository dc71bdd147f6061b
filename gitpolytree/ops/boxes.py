"""Entering a set's sandbox, and bringing its work back. The heavy parts load only when needed."""

import os
import sys
import threading
from contextlib import ExitStack
from typing import TYPE_CHECKING

from gitpolytree import files, parallel, process
from gitpolytree.config.keys import NETWORKS, SANDBOXES
from gitpolytree.git import layout
from gitpolytree.git import run as git_run
from gitpolytree.model import Launch, Member, Record
from gitpolytree.ops.context import Context
from gitpolytree.sets import live

if TYPE_CHECKING:
    from gitpolytree.agents.base import Agent
    from gitpolytree.sandboxes.base import Backend, Box

CONTAINERS = ("docker", "podman")
_PASSED_ON = ("TERM", "COLORTERM", "LANG", "LC_ALL", "LC_CTYPE", "TZ", "NO_COLOR", "USER")
_IDENTITY = ("GIT_AUTHOR_NAME", "GIT_AUTHOR_EMAIL", "GIT_COMMITTER_NAME", "GIT_COMMITTER_EMAIL")


def _strictest(ctx: Context, record: Record, key: str, order: tuple[str, ...]) -> str:
    members = [member for member in record.members if layout.git_dir(member.source)]
    return max(
        (config.get(key) for config in (ctx.config, *ctx.configs_of(members))), key=order.index
    )


def kind_for(ctx: Context, record: Record, asked: str | None = None) -> str:
    """The flag; else what `new` was told; else the strictest that any member's config wants."""
    return asked or record.sandbox or _strictest(ctx, record, "sandbox", SANDBOXES)


def network_for(ctx: Context, record: Record) -> str:
    return _strictest(ctx, record, "network", NETWORKS)


def with_sandbox(ctx: Context, record: Record) -> Record:
    """Record a sandbox that the config asks for, once it is known to work here."""
    kind = kind_for(ctx, record)
    if kind == "none":
        return record
    backend(ctx, record, kind)
    return record._replace(sandbox=kind)


def make_backend(kind: str) -> "Backend":
    if kind in CONTAINERS:
        from gitpolytree.sandboxes.container import Container

        return Container(kind)
    if sys.platform == "darwin":
        from gitpolytree.sandboxes.seatbelt import Seatbelt

        return Seatbelt()
    from gitpolytree.sandboxes.bubblewrap import Bubblewrap

    return Bubblewrap()


def backend(ctx: Context, record: Record, kind: str) -> "Backend":
    """Raises unless the sandbox can give all its guarantees."""
    found = make_backend(kind)
    found.check()
    if network_for(ctx, record) == "allow":
        from gitpolytree.sandboxes import proxy

        proxy.check(ctx.config.all("allowHost"))
    return found


def _boxed(record: Record) -> list[Member]:
    members = (m for m in record.writable if os.path.isdir(record.member_state(m.name, "box")))
    return [member for member in members if layout.health(member.path) == "ok"]


def collect(ctx: Context, record: Record) -> None:
    from gitpolytree.sandboxes import collecting

    running = bool(live.agents(record))

    def bring_back(member: Member) -> None:
        collecting.collect(member, record.member_state(member.name, "box"), running, ctx.events)

    parallel.run_all(bring_back, _boxed(record), ctx.jobs)


def _label(record: Record) -> str:
    return files.digest(record.state_dir)[:16]


def release(record: Record) -> None:
    """Remove the containers that a crash left behind, with their volumes."""
    from gitpolytree.sandboxes.container import Container

    for engine in CONTAINERS:
        if os.path.exists(record.state("box", engine)) and process.which(engine):
            Container(engine).remove_all(_label(record))


class Entry(ExitStack):
    """One stay in a set's sandbox. The box is made when first needed; leaving collects its work."""

    def __init__(
        self, ctx: Context, record: Record, kind: str, agent: "Agent | None" = None
    ) -> None:
        super().__init__()
        self.ctx, self.record, self.kind, self.agent = ctx, record, kind, agent
        self.is_container = kind in CONTAINERS
        self._made: tuple[Backend, Box] | None = None
        self._guard = threading.Lock()

    def wrap(self, launch: Launch, terminal: bool = False) -> Launch:
        if self.kind == "none":
            return launch
        from gitpolytree.agents.table import login_variables

        with self._guard:
            self._made = self._made or self._make()
        chosen, box = self._made
        names = (*_PASSED_ON, *_IDENTITY, *(login_variables(self.agent) if self.agent else ()))
        passed = tuple(name for name in names if name in os.environ)
        env = {**launch.env, "HOME": box.home, "POLY_SANDBOX": self.kind}
        return chosen.wrap(box, launch._replace(env=env, inherit=passed), terminal)

    def _make(self) -> "tuple[Backend, Box]":
        from gitpolytree.ops.box_contents import assemble

        ctx, record = self.ctx, self.record
        chosen = backend(ctx, record, self.kind)
        files.write(record.state("box", self.kind), "")
        for member in record.members:
            git_run.distrust(member.path)
        collect(ctx, record)
        self.callback(self._leave)
        network = network_for(ctx, record)
        return chosen, assemble(ctx, record, self.agent, chosen, _label(record), network, self)

    def _leave(self) -> None:
        with process.uninterrupted():
            if self.is_container and not live.agents(self.record):
                release(self.record)
            collect(self.ctx, self.record)
