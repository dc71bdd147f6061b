"""`git poly stop`: end the agents, servers and containers that we started on a set."""

from collections.abc import Callable
from typing import NamedTuple

from gitpolytree import parallel
from gitpolytree.errors import EXPECTED, InterruptError, PolyError, combine, explain
from gitpolytree.launch import collect, sandbox_session, stopping
from gitpolytree.sets import describe, lookup, servers
from gitpolytree.sets.context import Context
from gitpolytree.sets.model import Record
from gitpolytree.sets.stored import Json


class StopRequest(NamedTuple):
    set: str | None = None
    team: str | None = None
    dry_run: bool = False


class Stopped(NamedTuple):
    record: Record
    agents: list[str]
    servers: list[str]  # by the name of the member
    containers: list[str]
    errors: list[PolyError]


class StopResult(NamedTuple):
    sets: list[Stopped]
    failure: PolyError | None


def run(ctx: Context, request: StopRequest) -> StopResult:
    """This takes no lock, since what holds it may be the very thing to stop."""
    lookup.refuse_set_with_team(request.set, request.team)
    records = lookup.team(ctx, request.team) if request.team else [lookup.find(ctx, request.set)]

    def stop(record: Record) -> Stopped:
        return _stop(ctx, record, dry_run=request.dry_run)

    stopped = parallel.run_all(stop, records, ctx.command_jobs)
    errors = [error for each in stopped for error in each.errors]
    return StopResult(stopped, combine(errors) if errors else None)


def _stop(ctx: Context, record: Record, *, dry_run: bool) -> Stopped:
    errors = []

    def attempt(step: Callable[[], list[str] | None]) -> list[str]:
        """What cannot be ended is no reason to leave the rest running."""
        try:
            return step() or []
        except InterruptError:
            raise
        except EXPECTED as error:
            errors.append(explain(error).about(record.name))
            return []

    # Agents go first, or one could start a server again.
    agents = attempt(lambda: stopping.stop_agents(record, dry_run=dry_run))
    served = attempt(lambda: servers.stop(record, dry_run=dry_run))
    containers = attempt(lambda: sandbox_session.remove_containers(record, dry_run=dry_run))
    if containers and not dry_run:
        attempt(lambda: collect.bring_back_commits(ctx, record))
    return Stopped(record, agents, served, containers, errors)


def as_json(result: StopResult) -> Json:
    sets = []
    for each in result.sets:
        stopped = {"agents": each.agents, "servers": each.servers, "containers": each.containers}
        sets.append(describe.a_set(each.record) | {"stopped": stopped})
    return {"sets": sets}
