"""Copying an opencode conversation to another folder. Its own --fork stays in the old one."""

import json
import os
from collections.abc import Sequence
from typing import Any

from gitpolytree import files, process, text
from gitpolytree.errors import PolyError

_PATIENCE_SECONDS = 120


def copy_last(cmd: Sequence[str], source: str, target: str) -> list[str]:
    """Returns the arguments that continue the copy, or none if there is nothing to copy."""
    try:
        listed = json.loads(_run(cmd, source, "session", "list", "--format=json") or "[]")
        held_there = [each for each in listed if each["directory"] == source]
        if not held_there:
            return []
        newest = max(held_there, key=lambda each: each["updated"])
        session = json.loads(_run(cmd, source, "export", newest["id"]))
        _move(session, target)
    except (ValueError, KeyError, TypeError):
        hint = "leave out --fork"
        raise PolyError("opencode described its conversation in an unknown form", hint) from None

    with files.temporary_folder() as folder:
        path = os.path.join(folder, "session.json")
        files.write(path, json.dumps(session))
        _run(cmd, target, "import", path)
    return ["--session", session["info"]["id"]]


def _move(session: dict[str, Any], folder: str) -> None:
    """Everything gets a new id, or else the import would take it for the original."""
    ending = os.urandom(4).hex()  # an id begins with a time, by which opencode sorts

    def renew(item: dict[str, Any]) -> None:
        for field in ("id", "sessionID", "messageID", "parentID", "tail_start_id"):
            if item.get(field):
                item[field] = item[field][: -len(ending)] + ending

    session["info"] |= {"directory": folder, "path": ""}
    renew(session["info"])
    for message in session["messages"]:
        for item in (message["info"], *message["parts"]):
            renew(item)


def _run(cmd: Sequence[str], folder: str, *words: str) -> bytes:
    argv = [cmd[0], *words, "--pure"]  # without the plugins of that folder
    result = process.run(argv, cwd=folder, env={"PWD": folder}, timeout=_PATIENCE_SECONDS)
    if result.code:
        raise PolyError(f"opencode {words[0]} failed{text.tail(result.err)}", "leave out --fork")
    return result.out.strip()
