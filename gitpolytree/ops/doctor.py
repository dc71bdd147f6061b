"""`doctor`: check what the commands need, and name the fix for each finding."""

import os
from collections.abc import Sequence
from typing import NamedTuple

from gitpolytree import text
from gitpolytree.diagnosis import of_installs, of_machine, of_repos, of_sets
from gitpolytree.diagnosis.finding import Finding, Findings, Level, guarded
from gitpolytree.errors import PolyError, refuse_empty
from gitpolytree.sets import lookup
from gitpolytree.sets.context import Context
from gitpolytree.sets.stored import Json


class DoctorRequest(NamedTuple):
    places: Sequence[str] = ()  # folders in which to look for what has moved
    fix: bool = False
    fetch: bool = True
    dry_run: bool = False


class DoctorResult(NamedTuple):
    findings: list[Finding]
    failure: PolyError | None


def run(ctx: Context, request: DoctorRequest) -> DoctorResult:
    refuse_empty("PATH", request.places)
    findings = list(_check_all(ctx, request))
    problems = [finding for finding in findings if finding.level is Level.PROBLEM]
    if not problems:
        return DoctorResult(findings, None)
    message = f"found {text.count(len(problems), 'problem')}"
    return DoctorResult(findings, PolyError(message, "each is listed with its fix"))


def _check_all(ctx: Context, request: DoctorRequest) -> Findings:
    yield from guarded("git", of_machine.git())
    yield from guarded("config", of_repos.config(ctx))
    try:
        records, unreadable = lookup.recorded(ctx)
    except PolyError:
        return  # the config cannot be read, which has just been reported

    hints = [os.path.realpath(os.path.expanduser(place)) for place in request.places]
    fix = request.fix and not request.dry_run
    for key, error in unreadable.items():
        yield Finding(Level.PROBLEM, key, error.message, error.hint)
    for record in records:
        yield from guarded(record.name, of_sets.one_set(ctx, record, hints, fix=fix))

    yield from guarded("repos", of_repos.every_repo(ctx, network=request.fetch))
    yield from guarded("agents", of_machine.agents(ctx))
    yield from guarded("tools", of_machine.tools())
    yield from guarded("sandbox", of_machine.sandboxes(ctx, records))
    yield from guarded("trash", of_sets.trash(ctx, hints, fix=fix))
    yield from guarded("installs", of_installs.stored_installs(ctx, fix=fix))


def as_json(result: DoctorResult) -> Json:
    return {"findings": [finding._asdict() for finding in result.findings]}
