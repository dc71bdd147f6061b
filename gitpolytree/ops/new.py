"""Make a set, or repair the one of that name."""

import time
from collections.abc import Callable, Mapping, Sequence
from typing import Any, NamedTuple

from gitpolytree.config import repos
from gitpolytree.errors import RefusedError, UsageError
from gitpolytree.git import refs
from gitpolytree.git.marked import PLACEHOLDER_PREFIX
from gitpolytree.model import Record, Repo
from gitpolytree.ops import boxes, lookup, selection
from gitpolytree.ops.context import Context
from gitpolytree.ops.join import Joined, Joining, Terms
from gitpolytree.ops.plan import Wanted
from gitpolytree.sets import names
from gitpolytree.sets.bases import RepoView
from gitpolytree.sets.store import folder_of


class Request(NamedTuple):
    name: str | None = None
    repos: Sequence[str] = ()
    references: Sequence[str] = ()
    base: str | None = None
    existing: bool = False
    pull: str | None = None
    host: str | None = None
    choices: Mapping[str, Any] | None = None  # record fields: agent, team, issue and so on


def new(
    ctx: Context,
    request: Request,
    terms: Terms,
    check_launch: Callable[[Record], Record] = lambda record: record,
    pick: Callable[[list[Repo]], list[Repo]] = lambda found: found,
) -> Joined:
    """`check_launch` runs before anything is made. `pick` narrows repos that nobody configured."""
    name, branch, pulled = request.name, None, None
    if request.pull:
        from gitpolytree.ops.pull_checkout import resolve

        branch, pulled = resolve(ctx, request.pull, request.repos, request.host)
        name = name or branch
    elif name is None:
        if request.existing:
            raise UsageError("--existing needs the branch's name", "git poly new BRANCH --existing")
        name = names.invent(ctx.store)
        branch = PLACEHOLDER_PREFIX + name
    names.check_branch(name)
    folder = folder_of(name)
    with ctx.changing(folder, dry_run=terms.dry_run) as crashed:
        record = ctx.store.load(folder)
        intended = next((j.record for j in crashed if j.operation == "create"), None)
        if record and record.name != name:
            message = f"'{name}' would share a folder with the set '{record.name}'"
            raise RefusedError(message, "choose another name")
        if not record:
            names.check_folder_is_free(ctx.store, name)
            record = (intended or ctx.store.blank(name, ""))._replace(
                members=(), created=time.time()
            )
        wanted = pulled or _wanted(ctx, request, record, intended, pick)
        wanted += selection.named(ctx, record, request.references, reference=True)
        needed = selection.still_needed(record, selection.distinct(wanted))
        also = ""
        if not record.branch:
            record = record._replace(branch=branch or _branch(ctx, name, needed, terms))
            also = name if request.existing and name != record.branch else ""
        if not terms.dry_run:
            clear_missing(ctx, record, needed)

        def finalise(record: Record) -> Record:
            chosen = {k: v for k, v in (request.choices or {}).items() if v is not None}
            record = record._replace(**chosen, host=_host(ctx, record, request.host))
            return check_launch(boxes.with_sandbox(ctx, record))

        joined = Joining(ctx, record, needed, terms, also).run(finalise)
    redone = {member.name for member in intended.members} if intended else set()
    steps = [
        s._replace(action="retried") if s.commit and s.name in redone else s for s in joined.steps
    ]
    return joined._replace(steps=steps)


def clear_missing(ctx: Context, record: Record, needed: Sequence[Wanted]) -> None:
    """A deleted worktree's index and detached commits go to the trash before it is made again."""
    if gone := [each.was for each in needed if each.was and each.was.reference == each.reference]:
        from gitpolytree.ops.remove import clear_registrations

        clear_registrations(ctx, record, gone)


def _wanted(
    ctx: Context,
    request: Request,
    record: Record,
    intended: Record | None,
    pick: Callable[[list[Repo]], list[Repo]],
) -> list[Wanted]:
    if request.repos:
        return selection.named(ctx, record, request.repos, request.base, existing=request.existing)
    if intended:
        return [selection.again(member, member.origin != "own") for member in intended.members]
    if record.members:
        return []
    found = repos.default_selection(ctx.config)
    if not request.existing and not repos.configured(ctx.config):
        found = pick(found)
    return [Wanted(repo, request.base, False, request.existing, request.existing) for repo in found]


def _branch(ctx: Context, name: str, wanted: Sequence[Wanted], terms: Terms) -> str:
    template, base = ctx.config.get("branchTemplate"), ""
    if "{base}" in template.lower():
        first = wanted[0]
        view = RepoView(first.repo, ctx.config_of(first.repo), first.base)
        if terms.fetch:
            RepoView.fetch([view], 1, ctx.events)
        base = refs.short(refs.branch_of(view.base()[0], view.base_remote))
    branch = names.from_template(template, name, base)
    names.check_branch(branch)
    return branch


def _host(ctx: Context, record: Record, asked: str | None) -> str:
    if asked:
        return lookup.host_named(record, asked).name
    return record.host or lookup.default_host(ctx, record)
