"""The MCP server. Each tool is one operation, and answers with the JSON that `--json` gives."""

import json
from collections.abc import Callable
from typing import Annotated, Literal

from mcp.server import MCPServer
from mcp.types import CallToolResult, TextContent, ToolAnnotations
from pydantic import Field

from gitpolytree import __version__, schema
from gitpolytree.errors import PolyError, combine, explain
from gitpolytree.events import Events
from gitpolytree.model import Record
from gitpolytree.ops import (
    add,
    diff,
    launch,
    link,
    listing,
    lookup,
    new,
    push,
    remove,
    restore,
    status,
    sync,
)
from gitpolytree.ops.context import Context
from gitpolytree.ops.join import Terms

SetName = Annotated[
    str | None, Field(description="The set's name or branch; by default, the current one")
]
Repos = Annotated[
    list[str], Field(description="Each a repo's name, path or @group, optionally with :BASE")
]
Outcome = tuple[schema.Json, PolyError | None]

_INSTRUCTIONS = """\
A set is one feature: the same branch as a git worktree in each of several repos.
Forcing a removal, granting trust and making a reference writable are for the user alone."""
_LONGEST_PATCH = 200_000


class _Notes(Events):
    """Collects what a terminal would show. It never consents."""

    def __init__(self) -> None:
        self.lines: list[str] = []

    def note(self, text: str) -> None:
        self.lines.append(text)

    warn = note


class Tools:
    def __init__(self, cwd: str, jobs: int | None) -> None:
        self._cwd = cwd
        self._jobs = jobs

    def _answer(self, operation: Callable[[Context], Outcome]) -> CallToolResult:
        notes = _Notes()
        try:
            data, failure = operation(Context(self._cwd, notes, self._jobs))
        except (PolyError, OSError) as error:
            data, failure = {}, explain(error)
        content = json.dumps(
            schema.envelope(data | {"notes": notes.lines}, failure), ensure_ascii=False
        )
        content = content.encode(errors="replace").decode()
        return CallToolResult(
            content=[TextContent(text=content)],
            structured_content=json.loads(content),
            is_error=bool(failure),
        )

    def list_sets(self, team: str | None = None) -> CallToolResult:
        """List the sets, most recently used first, with which members are dirty or ahead."""

        def run(ctx: Context) -> Outcome:
            lines, problems = listing.list_sets(ctx, team, polling=True)
            return schema.listed(lines), combine(problems) if problems else None

        return self._answer(run)

    def status(self, set: SetName = None, fetch: bool = False, pr: bool = False) -> CallToolResult:
        """Each member's changes, ahead/behind, coming conflicts and, with pr, its pull request."""

        def run(ctx: Context) -> Outcome:
            result = status.set_status(ctx, set, fetch, pr)
            return schema.status(result), result.failure

        return self._answer(run)

    def diff(
        self, set: SetName = None, stat: bool = False, committed: bool = False
    ) -> CallToolResult:
        """The whole feature as one patch, cut at 200 kB; with stat, only the changed files."""

        def run(ctx: Context) -> Outcome:
            record = lookup.open_set(ctx, set)
            data = schema.changed(record, diff.changed_files(ctx, record, committed))
            return data | (
                {} if stat else diff.patch_text(ctx, record, committed, _LONGEST_PATCH)
            ), None

        return self._answer(run)

    def new(
        self,
        name: str | None = None,
        repos: Repos = [],  # noqa: B006 - the SDK copies defaults
        references: Repos = [],  # noqa: B006
        base: str | None = None,
        existing: bool = False,
        team: str | None = None,
        agent: str | None = None,
        prompt: str | None = None,
        terminal: Annotated[
            bool, Field(description="Start an agent on it in a new window")
        ] = False,
        fork: Annotated[
            bool, Field(description="As terminal, with a copy of this conversation")
        ] = False,
    ) -> CallToolResult:
        """Make a set: a branch and worktree in each repo. By default no agent is started."""
        window = terminal or fork

        def run(ctx: Context) -> Outcome:
            here = lookup.current(ctx)
            chosen = agent or (here.agent if here and window else None)
            options = launch.Options(
                agent=chosen, prompt=prompt, fork_from=ctx.cwd if fork else None
            )

            def check(record: Record) -> Record:
                if window:
                    link.terminal_for(ctx, record, options, own_window=True)
                if window or agent:
                    return record._replace(agent=launch.check(ctx, record, options, window).name)
                return record

            choices = {"team": team, "prompt": None if window else prompt}
            joined = new.new(
                ctx,
                new.Request(name, repos, references, base, existing, choices=choices),
                Terms(),
                check,
            )
            if window and not joined.setup.failure:
                link.start_team(ctx, [joined.record], options, setup=False)
            return schema.joined(joined), joined.setup.failure

        return self._answer(run)

    def add(
        self, repos: Repos, set: SetName = None, reference: bool = False, existing: bool = False
    ) -> CallToolResult:
        """Add repos to a set, writable or as read-only references."""

        def run(ctx: Context) -> Outcome:
            joined = add.add(
                ctx, set, repos, Terms(), reference, existing=existing, may_upgrade=False
            )
            return schema.joined(joined), joined.setup.failure

        return self._answer(run)

    def sync(
        self,
        set: SetName = None,
        action: Literal["rebase", "merge", "continue", "abort"] = "rebase",
    ) -> CallToolResult:
        """Bring every member up to its base. After a conflict: resolve, git add, then continue."""

        def run(ctx: Context) -> Outcome:
            step = {"continue": sync.resume, "abort": sync.abort}.get(action)
            result = step(ctx, set) if step else sync.sync(ctx, set, merge=action == "merge")
            return schema.synced(result), result.failure

        return self._answer(run)

    def push(
        self,
        set: SetName = None,
        pr: bool = False,
        title: str | None = None,
        body: str | None = None,
        draft: bool = False,
        allow_dirty: bool = False,
        dry_run: bool = False,
    ) -> CallToolResult:
        """Push the members that have commits; with pr, open one linked pull request for each."""

        def run(ctx: Context) -> Outcome:
            result = push.push(
                ctx, set, allow_dirty, push.PullText(title, body, draft) if pr else None, dry_run
            )
            return schema.pushed(result), result.failure

        return self._answer(run)

    def rm(
        self, set: Annotated[str, Field(description="The set's whole name")], dry_run: bool = False
    ) -> CallToolResult:
        """Move a set to the trash. It is refused while the set has uncommitted work."""

        def run(ctx: Context) -> Outcome:
            record = lookup.find(ctx, set, exact=True)
            return schema.removed(
                remove.remove(ctx, [record], lambda _: True, dry_run=dry_run)
            ), None

        return self._answer(run)

    def restore(
        self,
        set: Annotated[str | None, Field(description="By default, the last one removed")] = None,
    ) -> CallToolResult:
        """Bring a removed set back from the trash, exactly as it was."""
        return self._answer(lambda ctx: (schema.one(restore.restore(ctx, set)[0]), None))


def serve(cwd: str, jobs: int | None) -> None:
    server = MCPServer(
        "git-poly", instructions=_INSTRUCTIONS, version=__version__, log_level="WARNING"
    )
    tools = Tools(cwd, jobs)
    for name in ("list", "status", "diff", "new", "add", "sync", "push", "rm", "restore"):
        hints = ToolAnnotations(read_only_hint=name in ("list", "status", "diff"))
        server.tool(name, annotations=hints)(
            getattr(tools, "list_sets" if name == "list" else name)
        )
    server.run()
