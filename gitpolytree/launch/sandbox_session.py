"""One stay in a set's sandbox, from making it to bringing its commits back."""

from __future__ import annotations

import os
import shutil
import threading
from collections.abc import Sequence
from contextlib import ExitStack
from functools import cached_property
from typing import NamedTuple, Self

from gitpolytree import files, parallel, process, text
from gitpolytree.agents import base as agents
from gitpolytree.agents import registry
from gitpolytree.config.keys import Sandbox
from gitpolytree.errors import PolyError
from gitpolytree.git import head
from gitpolytree.launch import collect, sandbox_choice, sandbox_contents, sandbox_watch
from gitpolytree.process import Launch
from gitpolytree.sandboxes import agent_settings, container, member_mounts, network, proxy, reports
from gitpolytree.sandboxes import base as sandboxes
from gitpolytree.sets import ports, sandbox_state
from gitpolytree.sets.context import Context
from gitpolytree.sets.model import Health, Member, Record
from gitpolytree.sets.sandbox_state import Activity, SandboxPaths

# Apart from the agent's and the registries', only these variables of the user's get in.
_PASSED_IN = (
    "TERM",
    "COLORTERM",
    "LANG",
    "LC_ALL",
    "LC_CTYPE",
    "TZ",
    "NO_COLOR",
    "USER",
    "GIT_AUTHOR_NAME",
    "GIT_AUTHOR_EMAIL",
    "GIT_COMMITTER_NAME",
    "GIT_COMMITTER_EMAIL",
)


# Runs a program with the folder $0 first on PATH. Only the inside knows an image's PATH.
_WITH_FOLDER_ON_PATH = 'PATH=$0:$PATH; exec "$@"'


class _Started(NamedTuple):
    backend: sandboxes.Backend
    contents: sandboxes.SandboxContents


class SandboxSession:
    """A context manager. The sandbox is made at the first `wrap`, so an unused session is free.

    From then on the members' files are not trusted. A record that was read earlier does not know
    that, so pass it through `store.with_trust` before running git in its members again.
    """

    def __init__(
        self, ctx: Context, record: Record, kind: Sandbox, agent: agents.Agent | None = None
    ) -> None:
        self.is_sandboxed = kind is not Sandbox.NONE
        self.is_container = kind in sandbox_choice.CONTAINERS
        self._ctx = ctx
        self._record = record
        self._kind = kind
        self._agent = agent
        self._id = os.urandom(6).hex()
        self._tools: dict[str, str | None] = {}
        self._started: _Started | None = None
        self._starting = threading.Lock()  # the members' installs share a session
        self._on_exit = ExitStack()

    @cached_property
    def _channel(self) -> reports.Channel:
        return reports.Channel(os.path.join(SandboxPaths(self._record.paths).channels, self._id))

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        with process.uninterrupted():
            self._on_exit.close()

    def wrap(self, launch: Launch, *, terminal: bool = False) -> Launch:
        """The command that runs the launch inside. `terminal` says that it will have one."""
        if self._kind is Sandbox.NONE:
            return launch
        with self._starting:
            if not self._started:
                self._started = self._start()
        backend, contents = self._started

        argv = launch.argv
        env = {
            **contents.env,
            **launch.env,
            "HOME": contents.home,
            "POLY_SANDBOX": self._kind.value,
        }
        passed_in = [name for name in _PASSED_IN if name in os.environ]
        if self._agent:
            passed_in += registry.login_variables(self._agent)
            passed_in += agent_settings.variables(self._agent.name)
            env["POLY_PROGRAM"] = self._channel.program
            argv = ["sh", "-c", _WITH_FOLDER_ON_PATH, self._channel.bin, *argv]
        inside = Launch(argv, env, launch.cwd, inherit=tuple(passed_in))
        return backend.wrap(contents, inside, terminal=terminal)

    def find_tool(self, program: str) -> str | None:
        """Where the sandbox has this program, if it does."""
        if program not in self._tools:
            launch = self.wrap(Launch(["sh", "-c", 'command -v "$0" || true', program], {}, "/"))
            found = process.run(launch.argv, env=launch.env, inherit=launch.inherit)
            if found.code:
                message = f"the sandbox did not start:{text.tail(found.err)}"
                raise PolyError(message, "see: git poly doctor")
            self._tools[program] = found.text or None
        return self._tools[program]

    def _start(self) -> _Started:
        ctx = self._ctx
        backend = sandbox_choice.make_backend(self._kind)
        backend.check()
        plan = sandbox_choice.checked_network(ctx, self._record, self._kind)

        # This makes the set's sandbox folder, and with that git runs no hook in its members.
        ctx.store.ensure(ctx.store.paths.private)
        files.write(self._record.paths.sandbox_mark(self._kind), "")
        self._record = record = ctx.store.with_trust(self._record)
        paths = SandboxPaths(record.paths)

        self._before_entering()
        others = sandbox_state.activity(record)
        self._on_exit.callback(self._finish)
        self._on_exit.enter_context(sandbox_state.sharing(paths.sessions))

        contents = sandbox_contents.prepare(ctx, record, plan, self._agent)
        mounts = [*contents.mounts, *self._member_mounts(others)]

        plan = plan._replace(image=contents.image, label=contents.label)
        own_network = network.joined(paths.networks, plan, _ports_of(record))
        holder = self._on_exit.enter_context(own_network)
        self._on_exit.callback(self._remove_own_containers)
        mounts += network.name_server_mounts(paths.networks, plan)

        if self._agent:
            mounts += self._channel.open()
            self._on_exit.callback(self._channel.close)
            self._on_exit.enter_context(sandbox_watch.watching(ctx, record, self._channel))

        env = {**contents.env, **(proxy.VARIABLES if plan.hosts else {})}
        contents = contents._replace(mounts=mounts, env=env, session=self._id, holder=holder)
        return _Started(backend, contents)

    def _before_entering(self) -> None:
        self._record = sandbox_choice.remember(self._ctx, self._record, self._kind)
        collect.bring_back_commits(self._ctx, self._record)  # an earlier session may have crashed
        if self._agent:
            self._warn_of_operations_outside()

    def _warn_of_operations_outside(self) -> None:
        for member in self._record.writable:
            if member.health() is Health.OK and (operation := head.operation_in(member.path)):
                self._ctx.events.warn(
                    f"{member.name}: a {operation} is in progress outside the sandbox; the agent "
                    "can edit the files, but you have to `git add` them and continue it"
                )

    def _member_mounts(self, others: Activity) -> list[sandboxes.Mount]:
        ctx, record = self._ctx, self._record

        def prepare(member: Member) -> list[sandboxes.Mount]:
            paths = record.paths.member(member.name)
            return member_mounts.prepare(member, paths, ctx.config_of(member), others)

        mounts = []
        for own in parallel.run_all(prepare, sandbox_contents.healthy_members(record), ctx.jobs):
            mounts += own
        return mounts

    def _after_leaving(self) -> None:
        collect.bring_back_commits(self._ctx, self._record)

    def _remove_own_containers(self) -> None:
        """A container outlives a client that was killed."""
        if self.is_container:
            container.Container(self._kind).remove_session(self._id)

    def _finish(self) -> None:
        if self.is_container and not sandbox_state.activity(self._record).anything:
            remove_containers(self._record)  # those that a crash left behind
        self._after_leaving()


def _ports_of(record: Record) -> Sequence[int]:
    return [block + offset for block in record.port_blocks for offset in range(ports.BLOCK_SIZE)]


def remove_containers(record: Record, *, dry_run: bool = False) -> list[str]:
    """Remove the set's containers, with their volumes. Returns their ids."""
    removed = []
    for engine in sandbox_choice.CONTAINERS:
        if os.path.exists(record.paths.sandbox_mark(engine)) and shutil.which(engine):
            label = sandbox_contents.label(record)
            removed += container.Container(engine).remove_all(label, dry_run=dry_run)
    return removed
