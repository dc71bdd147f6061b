"""`git poly new`: make a set, or repair the one of that name."""

import time
from collections.abc import Sequence
from enum import Enum, auto
from typing import NamedTuple

from gitpolytree import files, text
from gitpolytree.access.changing import changing
from gitpolytree.create import join, no_effect, pull_request
from gitpolytree.create.join import JoinOptions, JoinResult
from gitpolytree.create.pull_request import PullCheckout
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
from gitpolytree.errors import PolyError, RefusedError, UsageError, refuse_empty
from gitpolytree.git import refs
from gitpolytree.git.push_guard import PLACEHOLDER_PREFIX
from gitpolytree.launch import plan as launch_plan
from gitpolytree.launch import sandbox_choice, windows
from gitpolytree.launch.options import LaunchOptions
from gitpolytree.sets import discovery, generated, lookup, member_state, names
from gitpolytree.sets.context import Context
from gitpolytree.sets.journal import Creating
from gitpolytree.sets.model import Record
from gitpolytree.sets.paths import folder_name
from gitpolytree.sets.repo_view import RepoView, fetch_all
from gitpolytree.sets.stored import Json


class LaunchMode(Enum):
    NONE = auto()
    PRINT = auto()  # the caller shows the launch command
    HERE = auto()  # the caller starts the agent, from its own terminal
    WINDOW = auto()  # `run` starts the agent, in a window of its own

    @property
    def starts_agent(self) -> bool:
        return self in (LaunchMode.HERE, LaunchMode.WINDOW)


class NewRequest(NamedTuple):
    name: str | None = None
    repos: Sequence[str] = ()  # each is REPO[:BASE]
    references: Sequence[str] = ()
    base: str | None = None
    existing: bool = False
    pull: str | None = None
    team: str | None = None
    issue: str | None = None
    fetch: bool = True
    setup: bool = True
    dry_run: bool = False
    launch: LaunchMode = LaunchMode.NONE
    options: LaunchOptions = LaunchOptions()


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
    """`pick` narrows down the repos that were found nearby, when none is named or configured."""
    _check_flags(request)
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
    request = request._replace(options=_launch_options(ctx, request, name))

    with changing(ctx, folder_name(name), dry_run=request.dry_run) as recovered:
        if not request.dry_run:
            generated.hide_private_folder(ctx.store)
        unfinished = next((each.record for each in recovered if isinstance(each, Creating)), None)
        record = _starting_record(ctx, name, unfinished)
        if branch and not record.branch:
            record = record._replace(branch=branch)
        requests = _requests(ctx, request, record, pull, unfinished, pick)
        joined = _join(ctx, request, record, requests)

    if unfinished:
        joined = joined.as_retry_of(unfinished)
    if request.launch is LaunchMode.WINDOW and not (request.dry_run or joined.failure):
        windows.start_in_windows(ctx, [joined.record], request.options, setup=False)
    return NewResult(joined, request.options)


def _check_flags(request: NewRequest) -> None:
    options = request.options
    options.check()
    refuse_empty("--repo", request.repos)
    refuse_empty("--ref", request.references)
    refuse_empty("--base", request.base)
    refuse_empty("--pr", request.pull)
    refuse_empty("--team", request.team)
    refuse_empty("--issue", _issue_number(request))
    refuse_empty("--agent", options.agent)
    refuse_empty("--prompt", options.prompt)

    if request.pull and request.base:
        hint = "leave out --base; `git poly sync --onto BASE` can move the set afterwards"
        raise UsageError("--base has no effect with --pr, which gives the base", hint)
    if request.pull and request.existing:
        raise UsageError("--existing has no effect with --pr", "leave out --existing")
    if request.existing and request.name is None:
        raise UsageError("--existing needs the branch's name", "git poly new BRANCH --existing")
    no_effect.check_base_is_used(request.base, request.repos)

    if request.launch is not LaunchMode.NONE:
        return
    if options.args:
        message = "the words after -- are for an agent, but none is launched"
        raise UsageError(message, "give them to `git poly link`")
    if options.resume or options.fork or options.fork_from:
        flag = "--resume" if options.resume else "--fork"
        hint = f"leave out {flag}, or launch an agent by leaving out --no-launch and --json"
        raise UsageError(f"{flag} is for an agent, but none is launched", hint)
    if options.trust and not request.setup:
        message = "--trust has no effect, because nothing is set up or launched"
        raise UsageError(message, "leave it out, and give it to `git poly link` later")


def _issue_number(request: NewRequest) -> str | None:
    return None if request.issue is None else request.issue.strip().removeprefix("#")


def _launch_options(ctx: Context, request: NewRequest, name: str) -> LaunchOptions:
    """The options, with what follows from where the user stands."""
    options = request.options
    if options.fork and not files.is_within(ctx.cwd, ctx.store.paths.recorded(name).folder):
        # From outside the set, the conversation to fork is the one that was held here.
        options = options._replace(fork_from=ctx.cwd)
    if request.launch is LaunchMode.WINDOW and not options.agent:
        # An agent that asks for a teammate gets one of its own kind.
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
    pull: PullCheckout | None,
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

    if request.repos:
        writable = named(ctx, record, request.repos, request.base, existing=request.existing)
    elif unfinished:
        writable = left_unfinished(record, unfinished, request.base)
    elif record.members:
        members = record.writable or record.members
        writable = [like(each, existing=False)._replace(base=request.base) for each in members]
    else:
        writable = by_default(ctx, request.base, pick, existing=request.existing)
    return distinct([*writable, *references])


def _join(
    ctx: Context, request: NewRequest, record: Record, requests: list[RepoRequest]
) -> JoinResult:
    words = ["new", request.base or "", *request.repos, "--ref", *request.references]
    no_effect.check_stay_writable(ctx, record, requests)
    if not request.pull:
        no_effect.check_stay_references(ctx, record, requests)
    if not no_effect.is_rerun(record, words):
        no_effect.check_bases(ctx, record, [each for each in requests if not each.pull])

    needed = still_needed(record, requests, upgrade=False)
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
    joined = join.join(
        ctx, record, needed, options, lambda each: _completed(ctx, request, each), other_branch
    )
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
        host = record.host or discovery.default_host(ctx, record)
    record = record._replace(
        host=host,
        terminal=options.terminal or record.terminal,
        sandbox=options.sandbox or record.sandbox,
        subshell=record.subshell if options.subshell is None else options.subshell,
        team=request.team or record.team,
        issue=_issue_number(request) or record.issue,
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
