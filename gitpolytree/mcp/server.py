"""The MCP server. It offers the functions in tools.py, and answers as `--json` would."""

import inspect
import json
from collections.abc import Callable
from typing import Any

from mcp.server import MCPServer
from mcp.types import CallToolResult, TextContent, ToolAnnotations

from gitpolytree import __version__
from gitpolytree.errors import EXPECTED, explain, refuse_empty
from gitpolytree.events import Events
from gitpolytree.mcp.tools import READ_ONLY, TOOLS, Answer
from gitpolytree.sets import describe
from gitpolytree.sets.context import Context

_INSTRUCTIONS = """\
A set is one feature: the same branch as a git worktree in each of several repos.
Forcing a removal, granting trust and making a reference writable are for the user alone."""


class _Notes(Events):
    """Collects what a terminal would show. It answers no to every question."""

    def __init__(self) -> None:
        self.lines: list[str] = []

    def note(self, text: str) -> None:
        self.lines.append(text)

    def warn(self, text: str) -> None:
        self.lines.append(text)


def serve(cwd: str, jobs: int | None) -> None:
    server = MCPServer(
        "git-poly", instructions=_INSTRUCTIONS, version=__version__, log_level="WARNING"
    )
    for name, tool in TOOLS.items():
        hints = ToolAnnotations(read_only_hint=name in READ_ONLY)
        server.add_tool(_handler(tool, cwd, jobs), name, annotations=hints)
    server.run()


def _handler(
    tool: Callable[..., Answer], cwd: str, jobs: int | None
) -> Callable[..., CallToolResult]:
    """The function that the SDK calls for a tool. Each call gets a context of its own."""

    def handle(**arguments: Any) -> CallToolResult:
        notes = _Notes()
        try:
            for name, value in arguments.items():
                refuse_empty(name, value)
            answer = tool(Context(cwd, notes, jobs), **arguments)
        except EXPECTED as error:
            answer = Answer({}, explain(error))
        return _result(answer, notes.lines)

    # From these the SDK describes the tool to the client, which does not pass the context.
    _, *parameters = inspect.signature(tool).parameters.values()
    vars(handle)["__signature__"] = inspect.Signature(parameters, return_annotation=CallToolResult)
    handle.__name__ = tool.__name__
    handle.__doc__ = tool.__doc__
    return handle


def _result(answer: Answer, notes: list[str]) -> CallToolResult:
    envelope = describe.envelope(answer.data | {"notes": notes}, answer.failure)
    # The protocol is UTF-8, and a file's name or content may not be.
    content = json.dumps(envelope, ensure_ascii=False).encode(errors="replace").decode()
    return CallToolResult(
        content=[TextContent(text=content)],
        structured_content=json.loads(content),
        is_error=answer.failure is not None,
    )
