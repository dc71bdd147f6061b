"""One stay in a set's sandbox, from making it to bringing its commits back."""

import os
import shutil
import threading
from contextlib import ExitStack
from typing import NamedTuple, Self

from gitpolytree import files, process, text
from gitpolytree.agents import registry
from gitpolytree.agents.base import Agent
from gitpolytree.config.keys import Network, Sandbox
from gitpolytree.errors import PolyError
from gitpolytree.launch import sandbox_choice, sandbox_contents
from gitpolytree.launch.collect import bring_back_commits
from gitpolytree.process import Launch
from gitpolytree.sandboxes import proxy
from gitpolytree.sandboxes.base import Backend, Contents
from gitpolytree.sandboxes.container import Container
from gitpolytree.sets import sandbox_state
from gitpolytree.sets.context import Context
from gitpolytree.sets.model import Record
from gitpolytree.sets.sandbox_state import SandboxPaths

# Apart from the agent's login, these are the only variables of the user's that get in.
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


class _Started(NamedTuple):
    backend: Backend
    contents: Contents


class SandboxSession:
    """A context manager. The sandbox is made at the first `wrap`, so an unused session is free.

    From then on the members' files are not trusted. A record that was read earlier does not know
    that, so pass it through `store.with_trust` before running git in its members again.
    """

    def __init__(
        self, ctx: Context, record: Record, kind: Sandbox, agent: Agent | None = None
    ) -> None:
        self.is_container = kind in sandbox_choice.CONTAINERS
        self._ctx = ctx
        self._record = record
        self._kind = kind
        self._agent = agent
        self._started: _Started | None = None
        self._starting = threading.Lock()  # the members' installs share a session
        self._on_exit = ExitStack()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        self._on_exit.close()

    def wrap(self, launch: Launch, *, terminal: bool = False) -> Launch:
        """The command that runs the launch inside. `terminal` says that it will have one."""
        if self._kind is Sandbox.NONE:
            return launch
        with self._starting:
            if not self._started:
                self._started = self._start()
        backend, contents = self._started

        passed_in = [name for name in _PASSED_IN if name in os.environ]
        if self._agent:
            passed_in += registry.login_variables(self._agent)
        env = {**launch.env, "HOME": contents.home, "POLY_SANDBOX": self._kind.value}
        inside = launch._replace(env=env, inherit=tuple(passed_in))
        return backend.wrap(contents, inside, terminal=terminal)

    def find_tool(self, program: str) -> str | None:
        """Where the sandbox has this program, if it does."""
        launch = self.wrap(Launch(["sh", "-c", 'command -v "$0"', program], {}, "/"))
        found = process.run(launch.argv, env=launch.env, inherit=launch.inherit)
        if found.code and found.err:
            raise PolyError(
                f"the sandbox did not start:{text.tail(found.err)}", "see: git poly doctor"
            )
        return found.text or None

    def _start(self) -> _Started:
        ctx = self._ctx
        backend = sandbox_choice.checked_backend(ctx, self._record, self._kind)

        self._record = sandbox_choice.remember(ctx, self._record, self._kind)
        # This makes the set's sandbox folder, and with that git runs no hook in its members.
        ctx.store.ensure(ctx.store.paths.private)
        files.write(self._record.paths.sandbox_mark(self._kind), "")
        self._record = record = ctx.store.with_trust(self._record)

        bring_back_commits(ctx, record)  # an earlier session may have crashed
        self._on_exit.callback(self._finish)
        self._on_exit.enter_context(sandbox_state.sharing(SandboxPaths(record.paths).sessions))

        proxy_socket = None
        if sandbox_choice.network_for(ctx, record) is Network.ALLOW:
            proxy_socket = self._on_exit.enter_context(proxy.running(ctx.config.all("allowHost")))
        contents = sandbox_contents.prepare(ctx, record, self._kind, self._agent, proxy_socket)
        return _Started(backend, contents)

    def _finish(self) -> None:
        with process.uninterrupted():
            if self.is_container and not sandbox_state.is_busy(self._record):
                remove_containers(self._record)
            bring_back_commits(self._ctx, self._record)


def remove_containers(record: Record, *, dry_run: bool = False) -> list[str]:
    """Remove the set's containers, with their volumes. Returns their ids."""
    removed = []
    for engine in sandbox_choice.CONTAINERS:
        if os.path.exists(record.paths.sandbox_mark(engine)) and shutil.which(engine):
            label = sandbox_contents.label(record)
            removed += Container(engine).remove_all(label, dry_run=dry_run)
    return removed
