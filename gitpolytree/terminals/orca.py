"""Orca as a terminal. Git makes the worktrees; Orca is told of them."""

import json
import time
from typing import Any

from gitpolytree import files, process, text
from gitpolytree.errors import PolyError, RefusedError
from gitpolytree.events import Events
from gitpolytree.model import Record

_SCAN_SECONDS = 35  # Orca may take 30 s to notice a worktree


class _UnknownError(PolyError):
    """Orca does not know that repo or worktree, or not yet."""


def _call(program: str, *args: str) -> Any:
    result = process.run([program, *args, "--json"], session=True, timeout=60)
    try:
        reply = json.loads(result.out)
        if reply["ok"]:
            return reply["result"]
        problem = f"{reply['error'].get('code')}: {reply['error'].get('message')}"
    except (ValueError, KeyError, TypeError):
        problem = result.err or "it gave no answer"
    kind = (
        _UnknownError
        if "selector_not_found" in problem or "repo_not_found" in problem
        else PolyError
    )
    raise kind(
        f"orca {args[0]} failed: {problem}", "check that Orca is running, or use --terminal inline"
    )


def _patiently(program: str, *args: str) -> Any:
    deadline = time.monotonic() + _SCAN_SECONDS
    while True:
        try:
            return _call(program, *args)
        except _UnknownError:
            if time.monotonic() > deadline:
                raise
            time.sleep(0.5)


def open_terminal(
    program: str, record: Record, host: str, title: str, command: str, events: Events
) -> None:
    if not _call(program, "status").get("runtime", {}).get("reachable"):
        raise PolyError("Orca is not running", "start it, or use --terminal inline")
    known = {repo.get("path") for repo in _call(program, "repo", "list").get("repos", ())}
    if missing := [member.source for member in record.members if member.source not in known]:
        if not events.confirm(
            "Add these repos to Orca?", [files.shorten(path) for path in missing]
        ):
            hint = (
                "run this on a terminal and say yes, or add each with: "
                f"{program} repo add --path PATH"
            )
            raise RefusedError(f"Orca does not know {text.listing(missing)}", hint)
        for path in missing:
            _call(program, "repo", "add", "--path", path)
    with events.step("orca", "waiting for Orca to see the worktrees"):
        _patiently(
            program,
            "terminal",
            "create",
            "--worktree",
            f"path:{host}",
            "--title",
            title,
            "--command",
            command,
            "--focus",
        )
        number = (record.issue or "").rpartition("#")[2].rpartition("/")[2]
        for member in record.writable if number.isdecimal() else ():
            _patiently(
                program, "worktree", "set", "--worktree", f"path:{member.path}", "--issue", number
            )
