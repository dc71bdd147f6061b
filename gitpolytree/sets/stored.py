"""Versioned JSON files. One that we cannot read is reported, and never overwritten."""

import json
from collections.abc import Callable, Mapping
from typing import Any, TypeVar

from gitpolytree import files
from gitpolytree.errors import PolyError
from gitpolytree.model import Member, Record

FORMAT = 1
T = TypeVar("T")


class UnreadableError(PolyError):
    pass


def read(path: str, build: Callable[[dict[str, Any]], T]) -> T | None:
    content = files.read_bytes(path)
    if content is None:
        return None
    try:
        data = json.loads(content)
        if data["format"] > FORMAT:
            message = f"{path} has format {data['format']}, from a newer git poly"
            raise UnreadableError(message, "upgrade git-polytree; the file was left as it is")
        del data["format"]
        return build(data)
    except (ValueError, TypeError, KeyError, AttributeError) as error:
        hint = "mend the file or move it away; it was left as it is, and so were the worktrees"
        raise UnreadableError(f"cannot read {path}: {error}", hint) from None


def write(path: str, data: Mapping[str, Any], durable: bool = True) -> None:
    files.write(path, json.dumps({"format": FORMAT, **data}) + "\n", 0o600, durable)


def dump_record(record: Record) -> dict[str, Any]:
    return record._asdict() | {"members": [member._asdict() for member in record.members]}


def load_member(data: Mapping[str, Any]) -> Member:
    member = Member(**data)
    if not member.name or "/" in member.name or member.name[0] == "." or member.source[:1] != "/":
        raise ValueError(f"bad member {member.name!r}")
    return member


def load_record(data: Mapping[str, Any]) -> Record:
    record = Record(**data)
    if not (record.name.strip() and record.branch.strip()):
        raise ValueError("no name")
    members = tuple(map(load_member, data["members"]))
    return record._replace(members=members, port_blocks=tuple(record.port_blocks))
