"""Show each member's own commits."""

from collections.abc import Sequence
from typing import NamedTuple

from gitpolytree import parallel, process
from gitpolytree.access import reading
from gitpolytree.git import commits, log, refs
from gitpolytree.git.commits import Commit
from gitpolytree.history import own_work
from gitpolytree.history.own_work_types import OwnWork, Progress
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


class _MemberLog(NamedTuple):
    commits: list[LoggedCommit]
    is_merged: bool


class LogResult(NamedTuple):
    record: Record
    commits: dict[str, list[LoggedCommit]]  # by member, newest first
    has_merged_work: bool  # the bases have commits of the set, which are left out


def run(ctx: Context, request: LogRequest) -> LogResult:
    record = reading.open_set(ctx, request.set)
    members = lookup.writable_named(record, request.repos)
    lookup.require_healthy(record, members)
    found = parallel.run_all(lambda member: _read(record, member), members, ctx.jobs)
    by_name = {member.name: each.commits for member, each in zip(members, found, strict=True)}
    return LogResult(record, by_name, any(each.is_merged for each in found))


def _read(record: Record, member: Member) -> _MemberLog:
    tip = refs.branch_tip(member.git, member.branch or "")
    if not tip:
        return _MemberLog([], is_merged=False)
    work = own_work.measure(record, member, tip)
    own_work.require_start(record, member, work)
    return _MemberLog(_own_commits(member, work), is_merged=work.progress is Progress.MERGED)


def _own_commits(member: Member, work: OwnWork) -> list[LoggedCommit]:
    # A fork's branch has no remote-tracking ref, so there we only know what we were given.
    on_remote = work.pushed_tip or (member.first_commit if member.push_branch else None)
    unpushed = work.commits
    if on_remote and work.commits:
        unpushed = commits.between(member.git, [work.tip], [on_remote, work.base])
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
