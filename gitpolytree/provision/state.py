"""What has been set up in a member, so that nothing is done twice and failures are retried."""

import json
import os
from typing import Any

from gitpolytree import files
from gitpolytree.model import Member, Record

STEPS = "setup.json"  # the steps that are done, and whether all of them are
INSTALLED = "installed.json"  # each lockfile's digest when its install last finished


def read_file(path: str) -> dict[str, Any]:
    """All of it can be worked out again, so a damaged file counts as empty."""
    try:
        return dict(json.loads(files.read_bytes(path) or b"{}"))
    except (ValueError, TypeError):
        return {}


def read(record: Record, member: Member, name: str) -> dict[str, Any]:
    return read_file(record.member_state(member.name, name))


def write(record: Record, member: Member, name: str, data: dict[str, Any]) -> None:
    files.refresh(record.member_state(member.name, name), json.dumps(data))


def lockfile_digest(member: Member, lockfile: str) -> str:
    path = os.path.join(member.path, lockfile)
    return files.digest(files.read_bytes(path) or b"") if os.path.isfile(path) else ""


def is_stale(record: Record, member: Member) -> bool:
    """Whether the next `link` has something to install or to retry."""
    if record.discovered or member.reference:
        return False
    if not (steps := read(record, member, STEPS)).get("complete") or steps.get("failed"):
        return True
    installed = read(record, member, INSTALLED).get("lockfiles", {})
    return any(
        lockfile_digest(member, name) not in (digest, "") for name, digest in installed.items()
    )
