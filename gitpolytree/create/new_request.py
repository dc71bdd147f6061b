"""What `git poly new` is asked for, and which of its flags go together."""

from collections.abc import Sequence
from enum import Enum, auto
from typing import NamedTuple

from gitpolytree.create import no_effect
from gitpolytree.errors import UsageError, refuse_empty
from gitpolytree.launch.options import LaunchOptions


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
    take: bool = False
    on: str | None = None  # the set to stack on
    pull: str | None = None
    team: str | None = None
    issue: str | None = None
    fetch: bool = True
    setup: bool = True
    dry_run: bool = False
    launch: LaunchMode = LaunchMode.NONE
    options: LaunchOptions = LaunchOptions()


def check_flags(request: NewRequest) -> None:
    options = request.options
    options.check()
    refuse_empty("--repo", request.repos)
    refuse_empty("--ref", request.references)
    refuse_empty("--base", request.base)
    refuse_empty("--on", request.on)
    refuse_empty("--pr", request.pull)
    refuse_empty("--team", request.team)
    refuse_empty("--issue", issue_number(request))
    refuse_empty("--agent", options.agent)
    refuse_empty("--prompt", options.prompt)
    _check_starting_point(request)
    if request.launch is LaunchMode.NONE:
        _check_nothing_needs_a_launch(request)
    if request.launch is LaunchMode.WINDOW and options.headless:
        raise UsageError("--headless cannot start an agent in a window", "leave out --headless")


def _check_starting_point(request: NewRequest) -> None:
    if request.on and request.base:
        hint = "leave out --base; -r REPO:BASE gives one repo another base"
        raise UsageError("--base has no effect with --on, which gives the base", hint)
    given = {"--take": request.take, "--on": request.on, "--pr": request.pull}
    flags = [flag for flag, value in given.items() if value]
    if len(flags) > 1:
        message = f"{flags[0]} and {flags[1]} cannot be used together"
        raise UsageError(message, "each says where the set starts, so leave one of them out")
    if request.pull and request.base:
        hint = "leave out --base; `git poly sync --onto BASE` can move the set afterwards"
        raise UsageError("--base has no effect with --pr, which gives the base", hint)
    if request.pull and request.existing:
        raise UsageError("--existing has no effect with --pr", "leave out --existing")
    if request.existing and request.name is None:
        raise UsageError("--existing needs the branch's name", "git poly new BRANCH --existing")
    no_effect.check_base_is_used(request.base, request.repos)


def _check_nothing_needs_a_launch(request: NewRequest) -> None:
    options = request.options
    if options.args:
        message = "the words after -- are for an agent, but none is launched"
        raise UsageError(message, "give them to `git poly link`")
    given = {
        "--resume": options.resume,
        "--fork": options.fork or options.fork_from,
        "--headless": options.headless,
    }
    if flag := next((flag for flag, value in given.items() if value), None):
        hint = f"leave out {flag}, or launch an agent by leaving out --no-launch and --json"
        raise UsageError(f"{flag} is for an agent, but none is launched", hint)
    if options.trust and not request.setup:
        message = "--trust has no effect, because nothing is set up or launched"
        raise UsageError(message, "leave it out, and give it to `git poly link` later")


def issue_number(request: NewRequest) -> str | None:
    return None if request.issue is None else request.issue.strip().removeprefix("#")
