"""Making members ready to run, and running their hooks, with the user's consent where needed."""

from collections.abc import Sequence
from enum import StrEnum
from typing import NamedTuple

from gitpolytree import parallel, text
from gitpolytree.config.keys import Sandbox
from gitpolytree.errors import PolyError, combine
from gitpolytree.git import branch_changes
from gitpolytree.launch import sandbox_choice
from gitpolytree.launch.sandbox_session import SandboxSession
from gitpolytree.provision import install, installers
from gitpolytree.provision.commands import Runner
from gitpolytree.provision.member_setup import MemberSetup
from gitpolytree.sets.context import Context
from gitpolytree.sets.model import Health, Member, Origin, Record
from gitpolytree.sets.trust import Trust


class Hook(StrEnum):
    """Each value is the hook's config key."""

    PRE_LAUNCH = "preLaunch"
    PRE_REMOVE = "preRemove"


class SetupOutcome(NamedTuple):
    done: dict[str, list[str]]  # what was done, by member
    failure: PolyError | None = None
    retried: frozenset[str] = frozenset()  # the members whose last setup had failed


def provision(
    ctx: Context, record: Record, *, trust: bool, sandbox: Sandbox | None = None
) -> SetupOutcome:
    """Do whatever is due in each writable member. The caller holds the set's lock."""
    healthy = [member for member in record.writable if member.health() is Health.OK]
    ctx.configs_of(healthy)  # read them all at once, rather than in turn below
    consent = ctx.trust(granted=trust)
    members = [member for member in healthy if _may_run(ctx, record, member, consent)]

    with SandboxSession(ctx, record, sandbox_choice.kind_for(ctx, record, sandbox)) as session:
        setups = [
            MemberSetup(_runner(ctx, record, member, session), ctx.config_of(member))
            for member in members
        ]
        prepared = parallel.for_each(MemberSetup.prepare_files, setups, ctx.jobs)
        ready = [setup for setup in setups if setup.name in prepared.done]
        ran = parallel.for_each(MemberSetup.run_commands, ready, ctx.command_jobs)

    return SetupOutcome(
        done={setup.name: setup.done for setup in setups},
        failure=_setup_failure(record, [*prepared.failed.values(), *ran.failed.values()]),
        retried=frozenset(setup.name for setup in setups if setup.is_retry),
    )


def preview(ctx: Context, record: Record, commits: dict[str, str]) -> dict[str, list[str]]:
    """What setting up would run, by member. `commits` has what each new one would check out."""
    planned = {}
    for member in record.writable:
        if member.name in commits:
            config = ctx.config_of(member)
            projects = installers.projects_at(member.clone_git, commits[member.name])
            hooks = [f"postCreate: {command}" for command in config.all("postCreate")]
            planned[member.name] = [*install.planned(config, projects), *hooks]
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
        if config.all(hook) and _may_run(ctx, record, member, consent):
            hooked.append(member)
    if not hooked:
        return

    with SandboxSession(ctx, record, sandbox_choice.kind_for(ctx, record, sandbox)) as session:

        def run_in(member: Member) -> None:
            for command in ctx.config_of(member).all(hook):
                _runner(ctx, record, member, session).shell(hook, command)

        parallel.run_all(run_in, hooked, ctx.jobs)


def _runner(ctx: Context, record: Record, member: Member, session: SandboxSession) -> Runner:
    return Runner(
        record=record,
        member=member,
        timeout=ctx.config_of(member).number("hookTimeout"),
        events=ctx.events,
        wrap=session.wrap,
        in_container=session.is_container,
    )


def _may_run(ctx: Context, record: Record, member: Member, consent: Trust) -> bool:
    """Whether secrets may go into this member, and its installs and hooks may run."""
    how_to_agree = f"after reading it: {text.command('link', record.name, '--trust')}"
    if consent.is_stranger(member):
        withheld = "no secrets, install or hooks for code from a fork"
        ctx.warn_once(f"{member.name}: {withheld}; {how_to_agree}")
        return False
    if member.origin is Origin.OWN:
        return True
    if member.origin is Origin.BRANCH and ctx.config_of(member).flag("trust"):
        return True

    changed = branch_changes.among(member.git, member.base_commit, installers.DECIDING_FILES)
    if changed and not changed.paths:
        return True
    paths = changed.paths if changed else ["files that git could not compare"]
    content = changed.fingerprint if changed else member.first_commit
    question = f"{member.name}: this branch changes what would be installed or copied. Set it up?"
    if consent.allows(member, ["install", content], question, paths):
        return True
    reason = f"its branch changes {text.listing(paths, 3)}"
    ctx.warn_once(f"{member.name}: not set up, because {reason}; {how_to_agree}")
    return False
