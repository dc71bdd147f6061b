"""Finding the opencode conversation of one folder, and copying it to another.

Its own -c takes the last one of any worktree of the repo, and goes on working in that worktree.
"""

import json
import os
from collections.abc import Sequence
from typing import Any

from gitpolytree import files, process, temporary, text
from gitpolytree.errors import PolyError

_PATIENCE_SECONDS = 120
_HINT = "start a new conversation, by leaving out --resume and --fork"


def continue_last(cmd: Sequence[str], source: str, target: str) -> list[str]:
    """The arguments that continue in `target` the last conversation held in `source`, if any."""
    try:
        listed = json.loads(_run(cmd, source, "session", "list", "--format=json") or "[]")
        held_there = [each for each in listed if each["directory"] == source]
        if not held_there:
            return []
        newest = max(held_there, key=lambda each: each["updated"])["id"]
        return ["--session", newest if source == target else _copy(cmd, newest, source, target)]
    except (ValueError, KeyError, TypeError):
        raise PolyError("opencode described its conversations in an unknown form", _HINT) from None


def _copy(cmd: Sequence[str], session_id: str, source: str, target: str) -> str:
    session = json.loads(_run(cmd, source, "export", session_id))
    _move(session, target)
    with temporary.folder() as folder:
        path = os.path.join(folder, "session.json")
        files.write(path, json.dumps(session))
        _run(cmd, target, "import", path)
    return str(session["info"]["id"])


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
    env = {"PWD": folder, "npm_config_fetch_retries": "0"}
    result = process.run(argv, cwd=folder, env=env, timeout=_PATIENCE_SECONDS)
    if result.code:
        raise PolyError(f"opencode {words[0]} failed{text.tail(result.err)}", _HINT)
    return result.out.strip()
