"""`git poly link`: launch an agent on a set that exists, or on each set of a team."""

from collections.abc import Callable, Sequence
from enum import StrEnum
from typing import NamedTuple

from gitpolytree.access import reading
from gitpolytree.access.changing import changing
from gitpolytree.errors import PolyError, UsageError
from gitpolytree.launch import (
    headless_team,
    jumping,
    plan,
    sandbox_choice,
    starting,
    steps,
    windows,
)
from gitpolytree.launch.headless_team import HeadlessRun
from gitpolytree.launch.options import LaunchOptions
from gitpolytree.launch.starting import SendShellTo
from gitpolytree.process import Launch
from gitpolytree.sets import describe, hosts, lookup
from gitpolytree.sets.context import Context
from gitpolytree.sets.model import Record
from gitpolytree.sets.stored import Json


class LinkMode(StrEnum):
    """Those that start nothing are named as their flags."""

    START = "start"
    PRINT = "print"
    JSON = "json"
    NO_LAUNCH = "no-launch"


class LinkRequest(NamedTuple):
    set: str | None = None
    team: str | None = None
    options: LaunchOptions = LaunchOptions()
    setup: bool = True
    mode: LinkMode = LinkMode.START


class LinkResult(NamedTuple):
    records: list[Record]
    launches: list[Launch]  # those that were only described
    exit_code: int = 0  # the agent's
    failure: PolyError | None = None  # why a launch could not be described, or made
    runs: Sequence[HeadlessRun] = ()  # those of a headless team


def run(
    ctx: Context,
    request: LinkRequest,
    *,
    pick_set: Callable[[], Record],
    send_shell_to: SendShellTo,
) -> LinkResult:
    """`pick_set` is called if no set is named. The agent may replace this process."""
    _check(request)
    if request.team:
        return _link_team(ctx, request, lookup.team(ctx, request.team))

    record = pick_set() if request.set is None else lookup.find(ctx, request.set)
    lookup.require_complete(ctx, record)
    record = reading.up_to_date(ctx, record)
    options = request.options
    if record.discovered and not options.host:
        hosts.note_stand_in(ctx, record)
    if request.mode is LinkMode.NO_LAUNCH:
        return LinkResult([_install(ctx, record, options)], [])
    if request.mode is not LinkMode.START:
        return _describe(ctx, [record], options)

    # Mistakes are found before the installs, which can take minutes.
    plan.check(ctx, record, options, must_exist=True)
    plan.host_of(record, options.host)
    windows.terminal_for(ctx, record, options)
    if jumping.offer(ctx, record, options):
        return LinkResult([record], [])
    options = options._replace(knows_of_others=True)
    if request.setup:
        record = _install(ctx, record, options)
    exit_code = starting.start(ctx, record, options, send_shell_to)
    return LinkResult([record], [], exit_code)


def _install(ctx: Context, record: Record, options: LaunchOptions) -> Record:
    with changing(ctx, record.key):
        lookup.require_complete(ctx, record)
        record = sandbox_choice.remember(ctx, record, options.sandbox)
        return steps.install_what_is_due(ctx, record, options)


def _check(request: LinkRequest) -> None:
    options = request.options
    options.check()
    lookup.refuse_set_with_team(request.set, request.team)
    if request.mode is LinkMode.START:
        return

    unused = []
    if options.terminal:
        unused.append("--terminal")
    if options.subshell is not None:
        unused.append("--subshell" if options.subshell else "--no-subshell")
    if not request.setup:
        unused.append("--no-setup")
    if request.team and request.mode is LinkMode.JSON:  # this only lists the team's sets
        unused += [flag.partition("=")[0] for flag in options.as_flags()]
        if options.args:
            unused.append("what follows --")
    if request.mode is LinkMode.NO_LAUNCH:
        for_the_agent = options._replace(trust=False, sandbox=None)
        unused += [flag.partition("=")[0] for flag in for_the_agent.as_flags()]
        if options.args:
            unused.append("what follows --")
    if unused:
        message = f"{unused[0]} has no effect with --{request.mode}, which launches nothing"
        raise UsageError(message, "leave one of them out")


def _link_team(ctx: Context, request: LinkRequest, records: list[Record]) -> LinkResult:
    if request.mode is LinkMode.PRINT:
        return _describe(ctx, records, request.options)
    if request.mode is LinkMode.NO_LAUNCH:
        return LinkResult([_install(ctx, record, request.options) for record in records], [])
    if request.mode is LinkMode.START and request.options.headless:
        runs, failure = headless_team.run(ctx, records, request.options, setup=request.setup)
        exit_code = next((run.code for run in runs if run.code), 0)
        return LinkResult(records, [], exit_code, failure, runs)
    if request.mode is LinkMode.START:
        windows.start_in_windows(ctx, records, request.options, setup=request.setup)
    return LinkResult(records, [])


def _describe(ctx: Context, records: list[Record], options: LaunchOptions) -> LinkResult:
    launches: list[Launch] = []
    for record in records:
        try:
            launches.append(starting.describe(ctx, record, options))
        except PolyError as error:
            return LinkResult(records, launches, failure=error)
    return LinkResult(records, launches)


def as_json(result: LinkResult) -> Json:
    data: Json = {"sets": [describe.a_set(record) for record in result.records]}
    if len(result.launches) == 1:
        data |= starting.as_json(result.launches[0])
    return data
