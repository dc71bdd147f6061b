"""The last answer of `own_work` for each member, so that `list` need not ask git again.

Commits never change. So the answer is filed under everything that went into it, and is only
used when all of that is the same.
"""

import os
from contextlib import suppress

from gitpolytree.git.commits import Commit
from gitpolytree.history.own_work_types import OwnWork, Progress
from gitpolytree.sets import stored
from gitpolytree.sets.model import Member, Record
from gitpolytree.sets.stored import Fields, Json


def _dump_commit(commit: Commit) -> Json:
    return {
        "id": commit.id,
        "parents": commit.parents,
        "author": commit.author,
        "author_email": commit.author_email,
        "author_time": commit.author_time,
        "committer_email": commit.committer_email,
        "subject": commit.subject,
    }


def _load_commits(fields: Fields, name: str) -> list[Commit]:
    return [
        Commit(
            id=row.get("id", str),
            parents=tuple(row.list_of("parents", str)),
            author=row.get("author", str),
            author_email=row.get("author_email", str),
            author_time=row.get("author_time", int),
            committer_email=row.get("committer_email", str),
            subject=row.get("subject", str),
        )
        for row in fields.children(name)
    ]


def read(record: Record, member: Member, key: str) -> OwnWork | None:
    def build(fields: Fields) -> OwnWork | None:
        if fields.optional("key", str) != key:
            return None
        return OwnWork(
            tip=fields.get("tip", str),
            base=fields.get("base", str),
            start=fields.optional("start", str),
            progress=fields.choice("progress", Progress),
            commits=_load_commits(fields, "commits"),
            landed=_load_commits(fields, "landed"),
            dropped=_load_commits(fields, "dropped"),
            stray=_load_commits(fields, "stray"),
            merged_form=fields.optional("merged_form", str),
            behind=fields.get("behind", int),
            may_conflict=fields.flag("may_conflict"),
            base_is_gone=fields.flag("base_is_gone"),
            pushed_tip=fields.optional("pushed_tip", str),
            to_push=fields.get("to_push", int),
            to_pull=fields.get("to_pull", int),
        )

    return stored.read_cache(record.paths.member(member.name).own_work_cache, build)


def write(record: Record, member: Member, key: str, work: OwnWork) -> None:
    data = {
        "key": key,
        "tip": work.tip,
        "base": work.base,
        "start": work.start,
        "progress": work.progress,
        "commits": [_dump_commit(commit) for commit in work.commits],
        "landed": [_dump_commit(commit) for commit in work.landed],
        "dropped": [_dump_commit(commit) for commit in work.dropped],
        "stray": [_dump_commit(commit) for commit in work.stray],
        "merged_form": work.merged_form,
        "behind": work.behind,
        "may_conflict": work.may_conflict,
        "base_is_gone": work.base_is_gone,
        "pushed_tip": work.pushed_tip,
        "to_push": work.to_push,
        "to_pull": work.to_pull,
    }
    paths = record.paths.member(member.name)
    # An agent's own sandbox may forbid writing here, and a removal may just have taken the folder.
    if os.path.isdir(paths.state):
        with suppress(OSError):
            stored.write(paths.own_work_cache, data, durable=False)
