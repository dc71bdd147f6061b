"""Show each member's own commits."""

from collections.abc import Sequence
from typing import NamedTuple

from gitpolytree import parallel, process
from gitpolytree.access import reading
from gitpolytree.git import commits, log, refs
from gitpolytree.git.commits import Commit
from gitpolytree.history import own_work
from gitpolytree.sets import describe, lookup
from gitpolytree.sets.context import Context
from gitpolytree.sets.model import Member, Record
from gitpolytree.sets.stored import Json


class LogRequest(NamedTuple):
    set: str | None
    repos: Sequence[str] = ()


class LoggedCommit(NamedTuple):
    commit: Commit
    pushed: bool


class LogResult(NamedTuple):
    record: Record
    commits: dict[str, list[LoggedCommit]]  # by member, newest first


def run(ctx: Context, request: LogRequest) -> LogResult:
    record = reading.open_set(ctx, request.set)
    members = lookup.writable_named(record, request.repos)
    lookup.require_healthy(record, members)
    found = parallel.for_each(lambda member: _own_commits(record, member), members, ctx.jobs)
    return LogResult(record, found.require_all())


def _own_commits(record: Record, member: Member) -> list[LoggedCommit]:
    tip = refs.branch_tip(member.git, member.branch or "")
    if not tip:
        return []
    work = own_work.measure(record, member, tip)
    own_work.require_start(record, member, work)

    # A fork's branch has no remote-tracking ref, so there we only know what we were given.
    on_remote = work.pushed_tip or (member.first_commit if member.push_branch else None)
    unpushed = work.commits
    if on_remote and work.commits:
        unpushed = commits.between(member.git, [tip], [on_remote, work.base])
    unpushed_ids = {commit.id for commit in unpushed}
    return [
        LoggedCommit(commit, pushed=commit.id not in unpushed_ids)
        for commit in reversed(work.commits)
    ]


def patches(result: LogResult, member: Member, *, colour: bool) -> bytes:
    """One member's commits, with their messages and changes."""
    commit_ids = [each.commit.id for each in result.commits.get(member.name, ())]
    if not commit_ids:
        return b""
    with process.scratch_file() as out:
        log.write_patches(member.git, out, commit_ids, prefix=member.name, colour=colour)
        out.seek(0)
        return out.read()


def as_json(result: LogResult) -> Json:
    repos: dict[str, Json] = {}
    for name, logged in result.commits.items():
        rows = [
            {
                "id": each.commit.id,
                "subject": each.commit.subject,
                "author": each.commit.author,
                "time": each.commit.author_time,
                "pushed": each.pushed,
            }
            for each in logged
        ]
        repos[name] = {"commits": rows}
    return describe.one_set(result.record, repos)
