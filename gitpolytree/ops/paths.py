"""Where a set's members are. Scripts and `poly cd` go there, so every path given must exist."""

import os
from collections.abc import Sequence
from typing import NamedTuple

from gitpolytree.errors import UsageError
from gitpolytree.sets import describe, lookup
from gitpolytree.sets.context import Context
from gitpolytree.sets.model import Health, Member, Record
from gitpolytree.sets.stored import Json


class PathsRequest(NamedTuple):
    set: str | None = None
    members: Sequence[str] = ()
    root: bool = False  # the set's own folder, in place of its members'


class PathsResult(NamedTuple):
    record: Record
    members: list[Member]
    paths: list[str]


def run(ctx: Context, request: PathsRequest) -> PathsResult:
    if request.root and request.members:
        raise UsageError("--root and --repo cannot be used together", "leave one of them out")
    record = lookup.find(ctx, request.set)
    lookup.require_complete(ctx, record)

    members = [lookup.member_named(record, word) for word in request.members]
    if not members:
        members = sorted(record.members, key=lambda member: member.name != record.host)
    if request.root:
        return PathsResult(record, members, [_own_folder(record)])

    # A worktree that has only lost its clone still has the user's files.
    gone = [member for member in members if member.health() is Health.MISSING]
    lookup.require_healthy(record, gone)
    return PathsResult(record, members, [member.path for member in members])


def _own_folder(record: Record) -> str:
    if record.discovered:
        message = f"'{record.name}' was not made by git poly, so it has no folder"
        raise UsageError(message, "leave out --root")
    if not os.path.isdir(record.paths.folder):
        lookup.require_healthy(record, record.members)  # they went with it, and this says so
    return record.paths.folder


def as_json(result: PathsResult) -> Json:
    return describe.one_set(result.record._replace(members=tuple(result.members)))
