"""The MCP tools. Each builds the request that its command builds, and gives that command's JSON.

A client sees each function's parameters, and its docstring as the tool's description.
"""

import re
from collections.abc import Callable
from enum import Enum, auto
from typing import Annotated, Literal, NamedTuple

from pydantic import Field

from gitpolytree.errors import PolyError, UsageError
from gitpolytree.launch.options import LaunchOptions
from gitpolytree.mcp import paging
from gitpolytree.mcp.parameters import DryRun, Existing, Members, Offset, Repos, SetName, Team
from gitpolytree.mcp.scope import Scope
from gitpolytree.ops import add, commit, diff, log, new, pull, push, restore, rm, status, sync, undo
from gitpolytree.ops import list as listing
from gitpolytree.ops.new import LaunchMode
from gitpolytree.ops.sync import SyncStep
from gitpolytree.sets import lookup
from gitpolytree.sets.context import Context
from gitpolytree.sets.stored import Json


class ToolCall(NamedTuple):
    ctx: Context
    scope: Scope

    def own_set(self, word: str | None) -> str:
        return self.scope.to_change(self.ctx, word)


class Reply(NamedTuple):
    data: Json
    failure: PolyError | None = None  # with data, if the operation got part of the way
    offset: int = 0  # how many of its rows the client has had already


def list_sets(call: ToolCall, *, team: Team = None, offset: Offset = 0) -> Reply:
    """List the sets, each with its state and its next step."""
    result = listing.run(call.ctx, listing.ListRequest(team, polling=True))
    return Reply(listing.as_json(result), result.failure, offset)


def show_status(
    call: ToolCall,
    *,
    set: SetName = None,
    fetch: Annotated[bool, Field(description="Fetch from the remotes first")] = False,
    pr: Annotated[bool, Field(description="Look up each member's pull request")] = False,
    offset: Offset = 0,
) -> Reply:
    """Each member's changes, ahead/behind, coming conflicts and, with pr, its pull request."""
    request = status.StatusRequest(call.scope.to_read(set), fetch=fetch, pull_requests=pr)
    result = status.run(call.ctx, request)
    return Reply(status.as_json(result), result.failure, offset)


def show_diff(
    call: ToolCall,
    *,
    set: SetName = None,
    repo: Annotated[str | None, Field(description="Only this member")] = None,
    path: Annotated[str | None, Field(description="Only this file or folder")] = None,
    stat: Annotated[bool, Field(description="Only list the changed files")] = False,
    committed: Annotated[bool, Field(description="Leave out what is not committed")] = False,
    offset: Offset = 0,
) -> Reply:
    """The whole feature as one patch. A long one comes in parts, with the small files first."""
    word = call.scope.to_read(set)
    if repo and path:
        member = lookup.member_named(lookup.find(call.ctx, word), repo)
        path = f"{member.path}/{path.removeprefix(f'{member.name}/')}"
    request = diff.DiffRequest(word, [repo] if repo else [], [path] if path else [], committed)
    data = diff.as_json(call.ctx, request, most_patch_bytes=None)
    data["changed"] = ", ".join(
        f"{each['name']} {len(each['files'])}" for each in data["sets"][0]["repos"] if each["files"]
    )
    if stat:
        return Reply(data, offset=offset)
    with diff.patch(call.ctx, request) as pieces:
        return Reply(data | paging.patch_page(pieces, offset))


def show_log(
    call: ToolCall, *, set: SetName = None, repos: Members = (), offset: Offset = 0
) -> Reply:
    """Each member's own commits, newest first, and whether each is pushed."""
    result = log.run(call.ctx, log.LogRequest(call.scope.to_read(set), repos))
    return Reply(log.as_json(result), offset=offset)


def show_checkpoints(call: ToolCall, *, set: SetName = None, offset: Offset = 0) -> Reply:
    """The states that undo can go back to, newest first, each with the command that followed it."""
    request = undo.UndoRequest(call.scope.to_read(set))
    data = undo.list_as_json(undo.list_checkpoints(call.ctx, request))
    return Reply(paging.checkpoints_page(data, offset))


def new_set(
    call: ToolCall,
    *,
    name: Annotated[str | None, Field(description="Of the set and its branch")] = None,
    repos: Repos = (),
    references: Repos = (),
    base: Annotated[str | None, Field(description="Where the branches start")] = None,
    existing: Existing = False,
    team: Team = None,
    agent: Annotated[str | None, Field(description="Which agent; by default, your kind")] = None,
    prompt: Annotated[str | None, Field(description="That agent's task")] = None,
    terminal: Annotated[bool, Field(description="Start an agent on it in a new window")] = False,
    fork: Annotated[
        bool, Field(description="As terminal, with a copy of this conversation")
    ] = False,
) -> Reply:
    """Make a set: a branch and worktree in each repo. By default no agent is started."""
    # An agent from the user's config may get the prompt as a bare word, and obey it as an option.
    if prompt and re.match(r"-\S", prompt):
        raise UsageError("the prompt begins like an option", "begin it with a word")
    existing_set = call.scope.check_new(call.ctx, name)
    call.scope.check_repos(call.ctx, [*repos, *references], existing_set)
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
    result = new.run(call.ctx, request)
    call.scope.adopt(result.record)
    return Reply(new.as_json(result), result.failure)


def add_repos(
    call: ToolCall,
    *,
    repos: Repos,
    set: SetName = None,
    reference: Annotated[bool, Field(description="Add them read-only")] = False,
    existing: Existing = False,
) -> Reply:
    """Add repos to a set, writable or as read-only references."""
    name = call.own_set(set)
    call.scope.check_repos(call.ctx, repos, lookup.find(call.ctx, name))
    request = add.AddRequest(repos, name, reference=reference, existing=existing, may_upgrade=False)
    result = add.run(call.ctx, request)
    return Reply(add.as_json(result), result.failure)


def commit_set(
    call: ToolCall,
    *,
    message: Annotated[str | None, Field(description="Needed, unless amending")] = None,
    set: SetName = None,
    repos: Members = (),
    all: Annotated[bool, Field(description="Stage every change first, new files too")] = False,
    amend: Annotated[bool, Field(description="Add to each member's last own commit")] = False,
    dry_run: DryRun = False,
) -> Reply:
    """Commit in every member that has something staged, with one message."""
    request = commit.CommitRequest(
        call.own_set(set), message, repos, all_files=all, amend=amend, dry_run=dry_run
    )
    result = commit.run(call.ctx, request)
    return Reply(commit.as_json(result), result.failure)


def sync_set(
    call: ToolCall,
    *,
    set: SetName = None,
    action: Annotated[
        Literal["rebase", "merge", "continue", "abort"],
        Field(description="How to start, or what to do with a sync or pull that has stopped"),
    ] = "rebase",
    dry_run: DryRun = False,
) -> Reply:
    """Bring every member up to its base. After a conflict: resolve, git add, then continue."""
    step = SyncStep.START if action in ("rebase", "merge") else SyncStep(action)
    request = sync.SyncRequest(call.own_set(set), step, merge=action == "merge", dry_run=dry_run)
    result = sync.run(call.ctx, request)
    return Reply(sync.as_json(result), result.failure)


def pull_set(call: ToolCall, *, set: SetName = None, dry_run: DryRun = False) -> Reply:
    """Take in what others have pushed to the set's branch. After a conflict, go on with sync."""
    result = pull.run(call.ctx, pull.PullBranchRequest(call.own_set(set), dry_run=dry_run))
    return Reply(sync.as_json(result), result.failure)


def push_set(
    call: ToolCall,
    *,
    set: SetName = None,
    pr: Annotated[bool, Field(description="Open a pull request for each member")] = False,
    title: Annotated[str | None, Field(description="Of the pull requests")] = None,
    body: Annotated[str | None, Field(description="Of the pull requests")] = None,
    draft: Annotated[bool, Field(description="Open them as drafts")] = False,
    allow_dirty: Annotated[bool, Field(description="Push despite uncommitted work")] = False,
    dry_run: DryRun = False,
) -> Reply:
    """Push the members that have commits; with pr, open one linked pull request for each."""
    request = push.PushRequest(
        call.own_set(set),
        allow_dirty=allow_dirty,
        pr=pr,
        title=title,
        body=body,
        draft=draft,
        dry_run=dry_run,
    )
    result = push.run(call.ctx, request)
    return Reply(push.as_json(result), result.failure)


def undo_set(
    call: ToolCall,
    *,
    set: SetName = None,
    to: Annotated[
        str | None, Field(description="An id from checkpoints; by default, the last")
    ] = None,
    dry_run: DryRun = False,
) -> Reply:
    """Put every member's branch and files back to a checkpoint. This can be undone in turn."""
    request = undo.UndoRequest(call.own_set(set), to=to, dry_run=dry_run)
    return Reply(undo.as_json(undo.run(call.ctx, request)))


def remove_set(
    call: ToolCall,
    *,
    set: Annotated[str, Field(description="The set's whole name")],
    dry_run: DryRun = False,
) -> Reply:
    """Move a set to the trash. It is refused while the set has uncommitted work."""
    request = rm.RmRequest([call.scope.to_change(call.ctx, set, exact=True)], dry_run=dry_run)
    result = rm.run(call.ctx, request, approve=lambda removals: True)
    return Reply(rm.as_json(result), result.failure)


def restore_set(
    call: ToolCall,
    *,
    set: Annotated[str | None, Field(description="By default, the last one removed")] = None,
) -> Reply:
    """Bring a removed set back from the trash, exactly as it was."""
    request = restore.RestoreRequest(call.scope.to_restore(call.ctx, set))
    return Reply(restore.as_json(restore.run(call.ctx, request)))


class Effect(Enum):
    READS = auto()
    ADDS = auto()
    REPLACES = auto()


class Tool(NamedTuple):
    function: Callable[..., Reply]
    effect: Effect
    writes_remote: bool = False


TOOLS = {
    "list": Tool(list_sets, Effect.READS),
    "status": Tool(show_status, Effect.READS),
    "diff": Tool(show_diff, Effect.READS),
    "log": Tool(show_log, Effect.READS),
    "checkpoints": Tool(show_checkpoints, Effect.READS),
    "new": Tool(new_set, Effect.ADDS),
    "add": Tool(add_repos, Effect.ADDS),
    "commit": Tool(commit_set, Effect.ADDS),
    "sync": Tool(sync_set, Effect.REPLACES),
    "pull": Tool(pull_set, Effect.REPLACES),
    "push": Tool(push_set, Effect.REPLACES, writes_remote=True),
    "undo": Tool(undo_set, Effect.REPLACES),
    "rm": Tool(remove_set, Effect.REPLACES),
    "restore": Tool(restore_set, Effect.ADDS),
}
