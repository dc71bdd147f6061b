"""The JSON that `--json` and the MCP tools give. Within a schema, fields are only added."""

from collections.abc import Iterable, Mapping
from typing import TYPE_CHECKING, Any

from gitpolytree.errors import PolyError
from gitpolytree.git import layout, refs
from gitpolytree.model import Member, Record

if TYPE_CHECKING:
    from gitpolytree.ops.diff import FileChange
    from gitpolytree.ops.join import Joined
    from gitpolytree.ops.listing import SetLine
    from gitpolytree.ops.prune import Verdict
    from gitpolytree.ops.push import Pushed
    from gitpolytree.ops.remove import Removal
    from gitpolytree.ops.status import SetStatus
    from gitpolytree.ops.sync import Synced
    from gitpolytree.sets.assess import Glance
    from gitpolytree.sets.trash.entry import Entry

SCHEMA = 1
Json = dict[str, Any]


def envelope(data: Mapping[str, Any], error: PolyError | None = None) -> Json:
    if not error:
        return {"schema": SCHEMA, "ok": True, "sets": [], **data}
    details = {"code": error.code, "message": error.message, "hint": error.hint}
    return {"schema": SCHEMA, "ok": False, "error": details, **data}


def _repo(member: Member) -> Json:
    return {
        "name": member.name,
        "path": member.path,
        "branch": layout.current_branch(member.path) or member.branch,
        "source": member.source,
        "reference": member.reference,
        "base": refs.short(member.base) or None,
        "port": member.port,
    }


def describe(record: Record, repos: Mapping[str, Json] | None = None, **more: Any) -> Json:
    """A set. With `repos`, only those members, each with further fields."""
    members = [m for m in record.members if repos is None or m.name in repos]
    return {
        "name": record.name,
        "path": record.path or None,
        "branch": record.branch,
        "host": record.host,
        "discovered": record.discovered,
        "agent": record.agent,
        "sandbox": record.sandbox,
        "team": record.team,
        "issue": record.issue,
        **more,
        "repos": [_repo(member) | (repos[member.name] if repos else {}) for member in members],
    }


def one(record: Record, repos: Mapping[str, Json] | None = None, **more: Any) -> Json:
    return {"sets": [describe(record, repos, **more)]}


def joined(result: "Joined") -> Json:
    repos = {
        step.name: {
            "action": step.action,
            "commit": step.commit or None,
            "setup": result.setup.done.get(step.name, []),
        }
        for step in result.steps
    }
    return one(result.record, repos)


def _glance(seen: "Glance") -> Json:
    changes = seen.changes
    counts = {
        kind: len(getattr(changes, kind))
        for kind in ("staged", "modified", "untracked", "conflicted")
    }
    return {
        "health": seen.health,
        "branch": seen.branch,
        "head": changes.head,
        "dirty": changes.dirty,
        **counts,
        "operation": seen.operation,
    }


def listed(lines: "Iterable[SetLine]") -> Json:
    return {
        "sets": [
            describe(
                line.record,
                {
                    m.member.name: _glance(m.glance) | {"ahead": m.ahead, "stale": m.stale}
                    for m in line.members
                },
                used=int(line.used),
                running=line.agents,
                incomplete=line.incomplete,
                unnamed=line.unnamed,
            )
            for line in lines
        ]
    }


def status(result: "SetStatus") -> Json:
    repos = {
        row.member.name: _glance(row.glance)
        | {
            "drifted": row.drifted,
            "ahead": row.progress.ahead,
            "behind": row.progress.behind,
            "merged": row.progress.state == "merged",
            "remote": row.pushed and {"ahead": row.pushed[0], "behind": row.pushed[1]},
            "conflicts": sorted({*row.progress.conflicts, *row.glance.changes.conflicted}),
            "overlaps": [{"set": name, "paths": paths} for name, paths in row.overlaps],
            "stale": row.stale,
            "pr": row.pull
            and {key: getattr(row.pull, key) for key in ("number", "url", "state", "checks")},
        }
        for row in result.members
    }
    return one(result.record, repos, next=result.next_step)


def changed(record: Record, changes: "Mapping[str, list[FileChange]]") -> Json:
    return one(
        record, {name: {"files": [f._asdict() for f in found]} for name, found in changes.items()}
    )


def synced(result: "Synced") -> Json:
    repos = {
        move.name: {
            "action": move.how,
            "before": move.before,
            "after": move.after,
            "conflicts": result.conflicts.get(move.name, []),
        }
        for move in result.moves
    }
    return one(result.record, repos)


def pushed(result: "Pushed") -> Json:
    repos = {
        p.name: {"action": p.action, "pushed": p.done, "pr": result.pulls.get(p.name)}
        for p in result.pushes
    }
    return one(result.record, repos)


def removed(removals: "Iterable[Removal]") -> Json:
    return {
        "sets": [
            describe(
                removal.record,
                {
                    a.name: {
                        "state": a.progress.state,
                        "branch_deleted": a.name in removal.branch_deleted,
                    }
                    for a in removal.checked
                },
            )
            for removal in removals
        ]
    }


def judged(verdicts: "Iterable[Verdict]") -> Json:
    return {"sets": [describe(v.record, removed=v.goes, reason=v.why) for v in verdicts]}


def trashed(entry: "Entry", **more: Any) -> Json:
    repos = {item.name: {"branch": item.checked_out} for item in entry.items}
    return describe(
        entry.record, repos, id=entry.id, removed=int(entry.removed), expired=entry.expired, **more
    )
