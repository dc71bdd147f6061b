"""Making members ready to run, and running their hooks, with the user's consent where needed."""

from collections.abc import Sequence
from enum import StrEnum
from typing import NamedTuple

from gitpolytree import parallel, text
from gitpolytree.config.keys import Sandbox
from gitpolytree.errors import PolyError, combine
from gitpolytree.launch import rewiring, sandbox_choice
from gitpolytree.launch.installing import Installs
from gitpolytree.launch.runners import may_run, runner_for
from gitpolytree.launch.sandbox_session import SandboxSession
from gitpolytree.provision import install, installers
from gitpolytree.provision.member_setup import MemberSetup
from gitpolytree.sets import setup_state
from gitpolytree.sets.context import Context
from gitpolytree.sets.model import Health, Member, Record


class Hook(StrEnum):
    """Each value is the hook's config key."""

    PRE_LAUNCH = "preLaunch"
    PRE_REMOVE = "preRemove"


class SetupOutcome(NamedTuple):
    done: dict[str, list[str]]  # what was done, by member
    failure: PolyError | None = None
    retried: frozenset[str] = frozenset()  # the members whose last setup had failed


def provision(
    ctx: Context,
    record: Record,
    *,
    trust: bool,
    sandbox: Sandbox | None = None,
    installs: Installs | None = None,
) -> SetupOutcome:
    """Do whatever is due in each writable member. The caller holds the set's lock.

    `installs` has the members whose setup has begun already.
    """
    installs = installs or Installs(ctx)
    begun = installs.begun
    healthy = [member for member in record.writable if member.health() is Health.OK]
    ctx.configs_of(healthy)  # read them all at once, rather than in turn below
    consent = ctx.trust(granted=trust)
    members = [
        member
        for member in healthy
        if member.name in begun or may_run(ctx, record, member, consent)
    ]

    kind = sandbox_choice.kind_for(ctx, record, sandbox)
    with SandboxSession(ctx, record, kind) as session:
        setups = [
            begun.get(member.name)
            or MemberSetup(runner_for(ctx, record, member, session), ctx.config_of(member))
            for member in members
        ]
        try:
            failures = _set_up(ctx, record, setups, installs)
        finally:
            installs.stop()

    return SetupOutcome(
        done={setup.name: setup.done for setup in setups},
        failure=_setup_failure(record, failures),
        retried=frozenset(setup.name for setup in setups if setup.is_retry),
    )


def _set_up(
    ctx: Context, record: Record, setups: list[MemberSetup], installs: Installs
) -> list[PolyError]:
    """Returns the failures. A member that has failed is left out of the later steps."""
    prepared, failed = installs.finish(setups)
    installed = [setup for setup in prepared if setup.name not in failed]
    if any(setup.has_commands() for setup in prepared):
        _forget_listings(prepared)

    runners = {setup.name: setup.runner for setup in prepared}
    listings = {setup.name: setup.listed for setup in prepared if setup.listed is not None}
    words = rewiring.rewire(ctx, record, runners, listings)
    for setup in prepared:
        setup.done += words.get(setup.name, [])
    if words:  # a build may have run
        _forget_listings(prepared)
    hooks = parallel.for_each(MemberSetup.run_post_create, installed, ctx.command_jobs)
    finished = parallel.for_each(MemberSetup.finish, prepared, ctx.jobs)
    return [*failed.values(), *hooks.failed.values(), *finished.failed.values()]


def _forget_listings(setups: list[MemberSetup]) -> None:
    for setup in setups:
        setup.listed = None


def preview(ctx: Context, record: Record, commits: dict[str, str]) -> dict[str, list[str]]:
    """What setting up would run, by member. `commits` has what each new one would check out."""
    consent = ctx.trust(remember=False)
    planned = {}
    for member in record.writable:
        config = ctx.config_of(member)
        paths = record.paths.member(member.name)
        hooks = config.all("postCreate")
        if member.name in commits:
            projects = installers.projects_at(member.clone_git, commits[member.name])
            installs = install.planned(config, projects)
        elif member.health() is Health.OK:
            last = setup_state.read_installed(paths)
            installs = install.due(member, last, config, installers.projects(member.path))
            finished = setup_state.read_steps(paths).post_create_done
            hooks = [command for command in hooks if command not in finished]
        else:
            continue
        words = [*installs, *(f"postCreate: {command}" for command in hooks)]
        words += [f"preLaunch, before an agent: {each}" for each in config.all(Hook.PRE_LAUNCH)]
        if consent.is_stranger(member):
            words = [f"{each} (only with --trust)" for each in words]
        planned[member.name] = words
    return planned


def _setup_failure(record: Record, failures: Sequence[PolyError]) -> PolyError | None:
    if not failures:
        return None
    link = text.command("link", record.name)
    hint = f"fix that, then try again: {link}\nor start without it: {link} --no-setup"
    failure = PolyError(combine(failures).message, hint)
    return failure.with_outcome("The set is kept, and nothing was launched.")


def run_hooks(
    ctx: Context,
    record: Record,
    hook: Hook,
    members: Sequence[Member],
    sandbox: Sandbox | None = None,
) -> None:
    consent = ctx.trust()
    hooked = []
    for member, config in zip(members, ctx.configs_of(members), strict=True):
        if config.all(hook) and may_run(ctx, record, member, consent):
            hooked.append(member)
    if not hooked:
        return

    with SandboxSession(ctx, record, sandbox_choice.kind_for(ctx, record, sandbox)) as session:

        def run_in(member: Member) -> None:
            for command in ctx.config_of(member).all(hook):
                runner_for(ctx, record, member, session).shell(hook, command)

        parallel.run_all(run_in, hooked, ctx.jobs)
