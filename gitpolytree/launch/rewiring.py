"""Wiring a set's members to each other, and telling the user what could not be wired."""

from collections.abc import Mapping

from gitpolytree.provision.commands import Runner
from gitpolytree.provision.wiring import whole_set
from gitpolytree.sets.context import Context
from gitpolytree.sets.model import Health, Member, Record


def _healthy(record: Record) -> list[Member]:
    return [member for member in record.writable if member.health() is Health.OK]


def rewire(ctx: Context, record: Record, runners: Mapping[str, Runner]) -> dict[str, list[str]]:
    """Returns what changed in each member, in words. The caller holds the set's lock.

    A wire or a build that fails is only a warning, so that an agent can be started to fix it.
    """
    configs = {member.name: ctx.config_of(member) for member in _healthy(record)}
    rewired = whole_set.rewire(record, configs, runners, ctx.jobs)
    for problem in rewired.problems:
        ctx.warn_once(problem)
    return rewired.done
