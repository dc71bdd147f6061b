"""The MCP tools. Each builds the request that its command builds, and gives that command's JSON.

A client sees each function's parameters, and its docstring as the tool's description.
"""

from collections.abc import Callable, Sequence
from typing import Annotated, Literal, NamedTuple

from pydantic import Field

from gitpolytree.errors import PolyError
from gitpolytree.launch.options import LaunchOptions
from gitpolytree.ops import add, diff, new, push, restore, rm, status, sync
from gitpolytree.ops import list as listing
from gitpolytree.ops.new import LaunchMode
from gitpolytree.ops.sync import SyncStep
from gitpolytree.sets.context import Context
from gitpolytree.sets.stored import Json

_LONGEST_PATCH = 200_000

SetName = Annotated[
    str | None, Field(description="The set's name or branch; by default, the current one")
]
Repos = Annotated[
    Sequence[str], Field(description="Each a repo's name, path or @group, optionally with :BASE")
]


class Answer(NamedTuple):
    data: Json
    failure: PolyError | None = None  # with data, if the operation got part of the way


def list_sets(ctx: Context, *, team: str | None = None) -> Answer:
    """List the sets, most recently used first, with which members are dirty or ahead."""
    result = listing.run(ctx, listing.ListRequest(team, polling=True))
    return Answer(listing.as_json(result), result.failure)


def show_status(
    ctx: Context, *, set: SetName = None, fetch: bool = False, pr: bool = False
) -> Answer:
    """Each member's changes, ahead/behind, coming conflicts and, with pr, its pull request."""
    result = status.run(ctx, status.StatusRequest(set, fetch=fetch, pull_requests=pr))
    return Answer(status.as_json(result), result.failure)


def show_diff(
    ctx: Context, *, set: SetName = None, stat: bool = False, committed: bool = False
) -> Answer:
    """The whole feature as one patch, cut at 200 kB; with stat, only the changed files."""
    request = diff.DiffRequest(set, committed=committed)
    return Answer(diff.as_json(ctx, request, most_patch_bytes=None if stat else _LONGEST_PATCH))


def new_set(
    ctx: Context,
    *,
    name: str | None = None,
    repos: Repos = (),
    references: Repos = (),
    base: str | None = None,
    existing: bool = False,
    team: str | None = None,
    agent: str | None = None,
    prompt: str | None = None,
    terminal: Annotated[bool, Field(description="Start an agent on it in a new window")] = False,
    fork: Annotated[
        bool, Field(description="As terminal, with a copy of this conversation")
    ] = False,
) -> Answer:
    """Make a set: a branch and worktree in each repo. By default no agent is started."""
    request = new.NewRequest(
        name=name,
        repos=repos,
        references=references,
        base=base,
        existing=existing,
        team=team,
        launch=LaunchMode.WINDOW if terminal or fork else LaunchMode.NONE,
        options=LaunchOptions(agent=agent, prompt=prompt, fork=fork),
    )
    result = new.run(ctx, request)
    return Answer(new.as_json(result), result.failure)


def add_repos(
    ctx: Context,
    *,
    repos: Repos,
    set: SetName = None,
    reference: bool = False,
    existing: bool = False,
) -> Answer:
    """Add repos to a set, writable or as read-only references."""
    request = add.AddRequest(repos, set, reference=reference, existing=existing, may_upgrade=False)
    result = add.run(ctx, request)
    return Answer(add.as_json(result), result.failure)


def sync_set(
    ctx: Context,
    *,
    set: SetName = None,
    action: Literal["rebase", "merge", "continue", "abort"] = "rebase",
) -> Answer:
    """Bring every member up to its base. After a conflict: resolve, git add, then continue."""
    step = SyncStep.START if action in ("rebase", "merge") else SyncStep(action)
    result = sync.run(ctx, sync.SyncRequest(set, step, merge=action == "merge"))
    return Answer(sync.as_json(result), result.failure)


def push_set(
    ctx: Context,
    *,
    set: SetName = None,
    pr: bool = False,
    title: str | None = None,
    body: str | None = None,
    draft: bool = False,
    allow_dirty: bool = False,
    dry_run: bool = False,
) -> Answer:
    """Push the members that have commits; with pr, open one linked pull request for each."""
    request = push.PushRequest(
        set, allow_dirty=allow_dirty, pr=pr, title=title, body=body, draft=draft, dry_run=dry_run
    )
    result = push.run(ctx, request)
    return Answer(push.as_json(result), result.failure)


def remove_set(
    ctx: Context,
    *,
    set: Annotated[str, Field(description="The set's whole name")],
    dry_run: bool = False,
) -> Answer:
    """Move a set to the trash. It is refused while the set has uncommitted work."""
    result = rm.run(ctx, rm.RmRequest([set], dry_run=dry_run), approve=lambda removals: True)
    return Answer(rm.as_json(result), result.failure)


def restore_set(
    ctx: Context,
    *,
    set: Annotated[str | None, Field(description="By default, the last one removed")] = None,
) -> Answer:
    """Bring a removed set back from the trash, exactly as it was."""
    return Answer(restore.as_json(restore.run(ctx, restore.RestoreRequest(set))))


TOOLS: dict[str, Callable[..., Answer]] = {
    "list": list_sets,
    "status": show_status,
    "diff": show_diff,
    "new": new_set,
    "add": add_repos,
    "sync": sync_set,
    "push": push_set,
    "rm": remove_set,
    "restore": restore_set,
}
READ_ONLY = ("list", "status", "diff")
