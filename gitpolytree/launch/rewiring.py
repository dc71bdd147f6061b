"""Wiring a set's members to each other, and telling the user what could not be wired."""

from collections.abc import Mapping, Sequence

from gitpolytree.errors import InterruptError, PolyError
from gitpolytree.launch import runners as member_runners
from gitpolytree.launch import sandbox_choice
from gitpolytree.launch.sandbox_session import SandboxSession
from gitpolytree.provision.commands import Runner
from gitpolytree.provision.wiring import whole_set
from gitpolytree.sets import setup_state, wires
from gitpolytree.sets.context import Context
from gitpolytree.sets.model import Health, Member, Record


def _healthy(record: Record) -> list[Member]:
    return [member for member in record.writable if member.health() is Health.OK]


def rewire(
    ctx: Context,
    record: Record,
    runners: Mapping[str, Runner],
    listings: Mapping[str, Sequence[str]],
) -> dict[str, list[str]]:
    """Returns what changed in each member, in words. The caller holds the set's lock.

    A wire or a build that fails is only a warning, so that an agent can be started to fix it.
    """
    configs = {member.name: ctx.config_of(member) for member in _healthy(record)}
    rewired = whole_set.rewire(record, configs, runners, listings, ctx.jobs)
    for problem in rewired.problems:
        ctx.warn_once(problem)
    return rewired.done


def follow(ctx: Context, record: Record) -> None:
    """Bring the wires up to date after a change, which has succeeded whatever happens here."""
    steps = [setup_state.read_steps(record.paths.member(each.name)) for each in record.writable]
    if not any(each.files_done or each.complete for each in steps):
        return  # it was never set up, so nothing in it may run yet
    try:
        done = _rewire_in_a_session(ctx, record)
    except InterruptError:
        raise
    except (PolyError, OSError) as error:
        ctx.events.warn(f"the members were not wired again: {error}")
        return
    for name, words in done.items():
        if words:
            ctx.events.note(f"{name}: {', '.join(words)}")


def put_back(ctx: Context, record: Record) -> None:
    """Before the user's commands run, fix the wires that an install of their own has undone.

    This waits for no lock, because a hook of the command that holds it may be what calls us.
    """
    depending = [member for member in record.writable if wires.read(record, member).needs]
    if not any(wires.is_due(record, member) for member in depending):
        return
    with ctx.store.lock_if_free(record.key) as is_free:
        if is_free and not ctx.store.is_changing(record.key):
            follow(ctx, record)


def _rewire_in_a_session(ctx: Context, record: Record) -> dict[str, list[str]]:
    consent = ctx.trust()
    with SandboxSession(ctx, record, sandbox_choice.kind_for(ctx, record)) as session:
        runners = {
            member.name: member_runners.runner_for(ctx, record, member, session)
            for member in _healthy(record)
            if member_runners.may_run(ctx, record, member, consent)
        }
        return rewire(ctx, record, runners, listings={})
