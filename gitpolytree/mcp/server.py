"""The MCP server. It offers the functions in tools.py, and answers as `--json` would."""

import asyncio
import json
import os
import threading
from contextlib import suppress
from typing import Any

from mcp import types
from mcp.server.lowlevel import Server
from mcp.server.stdio import stdio_server

from gitpolytree import __version__, deferred, spelling
from gitpolytree.errors import EXPECTED, UsageError, explain
from gitpolytree.events import Events
from gitpolytree.mcp import paging, schemas
from gitpolytree.mcp.changes import ChangeQueue
from gitpolytree.mcp.scope import Scope
from gitpolytree.mcp.tools import TOOLS, Effect, Reply, ToolCall
from gitpolytree.sets import describe
from gitpolytree.sets.context import Context

_INSTRUCTIONS = """\
A set is one feature: the same branch as a git worktree in each of several repos.
Forcing a removal, granting trust and making a reference writable are for the user alone.
Hints are worded for the command line: for --allow-dirty pass allow_dirty, for -A pass all,
and for undo --list call checkpoints.
If a reply has next_offset, call the tool again with that offset for the rest."""


class _Notes(Events):
    """Collects what a terminal would show. It answers no to every question."""

    is_agent = True

    def __init__(self) -> None:
        self.lines: list[str] = []

    def note(self, text: str) -> None:
        self.lines.append(text)

    def warn(self, text: str) -> None:
        self.lines.append(text)


def serve(cwd: str, jobs: int | None) -> None:
    deferred.load_all()
    os.chdir("/")  # the folder that we started in may be removed, even by us
    service = _Service(Scope(cwd), jobs)
    with suppress(*EXPECTED):  # each call tries again, and reports what is wrong
        service.scope.settle(Context(cwd, _Notes(), jobs))
    threading.Thread(target=lambda: asyncio.run(service.talk()), daemon=True).start()
    service.changes.run_until_closed()


class _Service:
    def __init__(self, scope: Scope, jobs: int | None) -> None:
        self.scope = scope
        self.changes: ChangeQueue[types.CallToolResult] = ChangeQueue()
        self._jobs = jobs

    async def talk(self) -> None:
        server = Server(
            "git-poly",
            version=__version__,
            instructions=_INSTRUCTIONS,
            on_list_tools=self._list_tools,
            on_call_tool=self._call_tool,
        )
        try:
            async with stdio_server() as (incoming, outgoing):
                await server.run(incoming, outgoing, server.create_initialization_options())
        finally:
            self.changes.close()

    async def _list_tools(self, *_: object) -> types.ListToolsResult:
        return types.ListToolsResult(tools=[schemas.description(name) for name in TOOLS])

    async def _call_tool(
        self, _: object, params: types.CallToolRequestParams
    ) -> types.CallToolResult:
        name, arguments = params.name, params.arguments or {}
        if name not in TOOLS or TOOLS[name].effect is Effect.READS:
            return await asyncio.to_thread(self._answer, name, arguments)

        future = self.changes.submit(lambda: self._answer(name, arguments))
        try:
            return await asyncio.wrap_future(future)
        except asyncio.CancelledError:
            self.changes.cancel(future)
            raise

    def _answer(self, name: str, arguments: dict[str, Any]) -> types.CallToolResult:
        """Each call gets a context of its own, so that nothing it reads is stale."""
        notes = _Notes()
        try:
            if name not in TOOLS:
                hint = spelling.suggest(name, TOOLS, f"the tools are {', '.join(TOOLS)}")
                raise UsageError(f"there is no tool named '{name}'", hint)
            checked = schemas.checked(name, arguments)
            ctx = Context(self.scope.folder, notes, self._jobs)
            self.scope.settle(ctx)
            answer = TOOLS[name].function(ToolCall(ctx, self.scope), **checked)
        except EXPECTED as error:
            answer = Reply({}, explain(error))

        envelope = describe.envelope(answer.data | {"notes": notes.lines}, answer.failure)
        page = paging.fit(envelope, answer.offset)
        if name in TOOLS and TOOLS[name].effect is not Effect.READS:
            page.pop("next_offset", None)  # asking again would make the change again
        # The protocol is UTF-8, and a file's name or content may not be.
        content = json.dumps(page, ensure_ascii=False).encode(errors="replace").decode()
        return types.CallToolResult(
            content=[types.TextContent(text=content)],
            structured_content=json.loads(content),
            is_error=answer.failure is not None,
        )
