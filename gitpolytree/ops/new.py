"""`git poly new`: make a set, or repair the one of that name."""

from __future__ import annotations

import time
from typing import NamedTuple

from gitpolytree import files, text
from gitpolytree.access.changing import changing
from gitpolytree.create import join, no_effect, pull_request, stack, take
from gitpolytree.create.join import JoinOptions, JoinResult
from gitpolytree.create.new_request import LaunchMode, NewRequest, check_flags, issue_number
from gitpolytree.create.request import (
    PickRepos,
    RepoRequest,
    by_default,
    distinct,
    left_unfinished,
    like,
    named,
    still_needed,
)
from gitpolytree.errors import PolyError, RefusedError, UsageError
from gitpolytree.git import refs
from gitpolytree.git.push_guard import PLACEHOLDER_PREFIX
from gitpolytree.launch import plan as launch_plan
from gitpolytree.launch import sandbox_choice, windows
from gitpolytree.launch.options import LaunchOptions
from gitpolytree.sets import generated, hosts, lookup, member_state, names
from gitpolytree.sets.context import Context
from gitpolytree.sets.journal import Creating, Taking
from gitpolytree.sets.model import Record
from gitpolytree.sets.paths import folder_name
from gitpolytree.sets.repo_view import RepoView, fetch_all
from gitpolytree.sets.stored import Json

__all__ = ["LaunchMode", "NewRequest", "NewResult", "as_json", "run"]


class NewResult(NamedTuple):
    joined: JoinResult
    options: LaunchOptions  # what to launch with

    @property
    def record(self) -> Record:
        return self.joined.record

    @property
    def failure(self) -> PolyError | None:
        return self.joined.failure


def as_json(result: NewResult) -> Json:
    return join.as_json(result.joined)


def run(ctx: Context, request: NewRequest, pick: PickRepos = lambda found: found) -> NewResult:
    """`pick` narrows down the repos, when neither the request nor poly.group names any."""
    check_flags(request)
    pull = None
    if request.pull:
        pull = pull_request.resolve(ctx, request.pull, request.repos, request.options.host)

    if request.name is not None:
        name, branch = request.name, pull.branch if pull else None
    elif pull:
        name, branch = pull.branch, pull.branch
    else:
        name = names.invent(ctx.store)
        branch = PLACEHOLDER_PREFIX + name
    names.check_branch(name)
    parent = _parent(ctx, request, name)
    request = request._replace(options=_launch_options(ctx, request, name, parent))

    with changing(ctx, folder_name(name), dry_run=request.dry_run) as recovered:
        if not request.dry_run:
            generated.hide_private_folder(ctx.store)
        unfinished = next((each.record for each in recovered if isinstance(each, Creating)), None)
        record = _starting_record(ctx, name, unfinished)
        if branch and not record.branch:
            record = record._replace(branch=branch)
        if parent:
            record = stack.stacked_on(record, parent)
            requests = _stacked_requests(ctx, request, record, parent)
        else:
            requests = _requests(ctx, request, record, pull, unfinished, pick)
        if request.take and not any(isinstance(each, Taking) for each in recovered):
            take.check_members_have_none(ctx, record, requests)
        joined = _join(ctx, request, record, requests, parent)

    if not record.members:
        if parent:
            stack.warn_of_what_stays(ctx, parent)
        elif not request.options.host:
            hosts.note_stand_in(ctx, joined.record)
    if unfinished:
        joined = joined.as_retry_of(unfinished)
    if request.launch is LaunchMode.WINDOW and not (request.dry_run or joined.failure):
        windows.start_in_windows(ctx, [joined.record], request.options, setup=False)
    return NewResult(joined, request.options)


def _parent(ctx: Context, request: NewRequest, name: str) -> Record | None:
    """The set to stack on. A forked conversation needs the code that it remembers."""
    if request.on:
        return stack.open_parent(ctx, request.on)
    here = lookup.current(ctx) if request.options.fork else None
    if not here or here.name == name:
        return None
    has_own_start = request.base or request.pull or request.existing or request.take
    target = ctx.store.load(folder_name(name))
    if has_own_start or (target and target.parent != here.name):
        ctx.events.warn(f"the commits and uncommitted work of '{here.name}' stay behind")
        return None
    return stack.open_parent(ctx, here.name)


def _launch_options(
    ctx: Context, request: NewRequest, name: str, parent: Record | None
) -> LaunchOptions:
    """The options, with what follows from where the user stands."""
    options = request.options
    if options.fork and not files.is_within(ctx.cwd, ctx.store.paths.recorded(name).folder):
        # From outside the set, the conversation to fork is the one that was held here.
        options = options._replace(fork_from=ctx.cwd)
        if parent and ctx.cwd == parent.paths.folder:
            options = options._replace(fork_from=lookup.member_named(parent, parent.host).path)
    if (request.launch is LaunchMode.WINDOW or options.fork_from) and not options.agent:
        # A teammate is of the kind that asked for it, and a fork of the kind that it copies.
        here = lookup.current(ctx)
        options = options._replace(agent=here.agent if here else None)
    return options


def _starting_record(ctx: Context, name: str, unfinished: Record | None) -> Record:
    """The set if it exists, and otherwise one with no members."""
    record = ctx.store.load(folder_name(name))
    if not record:
        names.check_folder_is_free(ctx.store, name)
        return (unfinished or ctx.store.blank(name, ""))._replace(members=(), created=time.time())
    if record.name != name:
        message = f"'{name}' would share a folder with the set '{record.name}'"
        raise RefusedError(message, "choose another name")
    return member_state.follow_renames(record)


def _requests(
    ctx: Context,
    request: NewRequest,
    record: Record,
    pull: pull_request.PullCheckout | None,
    unfinished: Record | None,
    pick: PickRepos,
) -> list[RepoRequest]:
    """What is asked of each repo, whether or not the set has it already."""
    references = named(ctx, record, request.references, reference=True)
    if pull:
        if request.name and record.branch != pull.branch:
            raise UsageError(
                f"the set '{record.name}' is on '{record.branch}', so --pr has no effect on it",
                f"make a set of its own: {text.command('new', '--pr', request.pull or '')}",
            )
        return distinct([*pull.requests, *references])

    here = take.from_here(ctx) if request.take and not request.repos else None
    if request.repos:
        writable = named(ctx, record, request.repos, request.base, existing=request.existing)
        writable = [each._replace(take=request.take) for each in writable]
    elif unfinished:
        writable = left_unfinished(record, unfinished, request.base)
    elif record.members:
        members = record.writable or record.members
        writable = [like(each, existing=False)._replace(base=request.base) for each in members]
    else:
        writable = by_default(ctx, request.base, pick, existing=request.existing)
    if here:
        writable.append(here._replace(base=request.base, existing=request.existing))
    return distinct([*writable, *references])


def _stacked_requests(
    ctx: Context, request: NewRequest, record: Record, parent: Record
) -> list[RepoRequest]:
    """The parent's repos and the named ones. A repo that is named gets the role it is given."""
    inherited = [
        each._replace(existing=request.existing) for each in stack.inherited(record, parent)
    ]
    writable = named(ctx, parent, request.repos, existing=request.existing)
    references = named(ctx, parent, request.references, reference=True)
    return distinct([*inherited, *writable, *references])


def _join(
    ctx: Context,
    request: NewRequest,
    record: Record,
    requests: list[RepoRequest],
    parent: Record | None,
) -> JoinResult:
    words = ["new", request.base or "", *request.repos, "--ref", *request.references]
    no_effect.check_stay_writable(ctx, record, requests)
    if not request.pull:
        no_effect.check_stay_references(ctx, record, requests)
    if not no_effect.is_rerun(record, words):
        no_effect.check_bases(ctx, record, [each for each in requests if not each.pull])

    needed = still_needed(record, requests, upgrade=False)
    if parent:
        needed = stack.with_bases(ctx, parent, needed)
    other_branch = None
    if not record.branch:
        record = record._replace(branch=_templated_branch(ctx, request, record.name, needed[0]))
        if request.existing and record.branch != record.name:
            other_branch = record.name  # a teammate's branch need not follow our template

    options = JoinOptions(
        fetch=request.fetch,
        setup=request.setup,
        trust=request.options.trust,
        dry_run=request.dry_run,
    )

    def complete(planned: Record) -> Record:
        if parent:
            planned = stack.with_host_of(planned, parent)
        if (record.members or parent) and not request.options.sandbox:
            planned = sandbox_choice.after_joining(ctx, record, planned)
        return _completed(ctx, request, planned)

    joined = join.join(ctx, record, needed, options, complete, other_branch)
    if not request.dry_run and any(each.base for each in requests):
        no_effect.remember_for_rerun(record, words)
    return joined


def _templated_branch(ctx: Context, request: NewRequest, name: str, first: RepoRequest) -> str:
    template = ctx.config.get("branchTemplate")
    base = ""
    if "{base}" in template.lower():
        view = RepoView(ctx, first.repo, first.base)
        if request.fetch:
            fetch_all(ctx, [view])
        base = refs.short(refs.branch_of(view.base().ref, view.base_remote))
    branch = names.from_template(template, name, base)
    names.check_branch(branch)
    return branch


def _completed(ctx: Context, request: NewRequest, record: Record) -> Record:
    """The record with the choices for later launches, once they are known to work."""
    options = request.options
    if options.host:
        host = lookup.host_named(record, options.host).name
    else:
        host = record.host or hosts.default(ctx, record)
    record = record._replace(
        host=host,
        terminal=options.terminal or record.terminal,
        sandbox=options.sandbox or record.sandbox,
        subshell=record.subshell if options.subshell is None else options.subshell,
        team=request.team or record.team,
        issue=issue_number(request) or record.issue,
    )
    starts = request.launch.starts_agent
    if options.prompt and not starts:
        record = record._replace(prompt=options.prompt)
    record = sandbox_choice.with_sandbox(ctx, record)

    if request.launch is LaunchMode.NONE and not (options.agent or options.terminal):
        return record
    agent = launch_plan.check(ctx, record, options, must_exist=starts)
    if starts or options.terminal:
        own_window = request.launch is LaunchMode.WINDOW
        windows.terminal_for(ctx, record, options, own_window=own_window, must_exist=starts)
    return record._replace(agent=agent.name) if starts or options.agent else record
