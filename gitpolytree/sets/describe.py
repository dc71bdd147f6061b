"""The JSON that `--json` and the MCP tools have in common. Within a schema, fields are only added.

Each operation has an `as_json` that adds its own fields to these.
"""

from collections.abc import Mapping
from typing import Any

from gitpolytree.errors import PolyError
from gitpolytree.git import head, refs
from gitpolytree.sets import sandbox_state
from gitpolytree.sets.member_state import MemberState
from gitpolytree.sets.model import Member, Record
from gitpolytree.sets.stored import Json

SCHEMA = 1


def envelope(data: Mapping[str, Any], error: PolyError | None = None) -> Json:
    if not error:
        return {"schema": SCHEMA, "ok": True, "sets": [], **data}
    details = {"code": error.code, "message": error.message, "hint": error.hint}
    return {"schema": SCHEMA, "ok": False, "error": details, **data}


def _repo(member: Member) -> Json:
    return {
        "name": member.name,
        "path": member.path,
        "branch": head.current_branch(member.path) or member.branch,
        "source": member.clone,
        "reference": member.reference,
        "base": refs.short(member.base) or None,
        "port": member.port,
    }


def a_set(record: Record, repos: Mapping[str, Json] | None = None, **more: Any) -> Json:
    """With `repos`, only those members are listed, each with its further fields."""
    if repos is None:
        repos = {member.name: {} for member in record.members}
    return {
        "name": record.name,
        "path": record.shown_folder,
        "branch": record.branch,
        "host": record.host,
        "discovered": record.discovered,
        "agent": record.agent,
        "sandbox": sandbox_state.chosen(record),
        "team": record.team,
        "issue": record.issue,
        **more,
        "repos": [_repo(each) | repos[each.name] for each in record.members if each.name in repos],
    }


def one_set(record: Record, repos: Mapping[str, Json] | None = None, **more: Any) -> Json:
    """The whole answer of a command that is about one set."""
    return {"sets": [a_set(record, repos, **more)]}


def worktree(state: MemberState) -> Json:
    """The fields that `list` and `status` add to each repo."""
    return {
        "health": state.health,
        "branch": state.branch,
        "head": state.changes.head,
        "dirty": state.changes.dirty,
        **state.changes.counts(),
        "operation": state.operation or state.sandbox_operation,
    }
