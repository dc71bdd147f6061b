"""Orca as a terminal. Git makes the worktrees, and Orca is told of them."""

import json
import time
from typing import Any

from gitpolytree import files, process, text
from gitpolytree.errors import PolyError, RefusedError
from gitpolytree.events import Events
from gitpolytree.sets.model import Record
from gitpolytree.terminals.registry import ORCA

_PROGRAM = ORCA.argv[0]
_SCAN_SECONDS = 35  # Orca may take 30 s to notice a worktree


class _UnknownToOrcaError(PolyError):
    """Orca does not know that repo or worktree, or not yet."""


def open_terminal(record: Record, folder: str, title: str, command: str, events: Events) -> None:
    if not _call("status").get("runtime", {}).get("reachable"):
        raise PolyError("Orca is not running", "start it, or use --terminal inline")
    _add_missing_repos(record, events)
    with events.step("orca", "waiting for Orca to see the worktrees"):
        options = ("--title", title, "--command", command, "--focus")
        _call_until_known("terminal", "create", "--worktree", f"path:{folder}", *options)
        _link_issue(record)


def _add_missing_repos(record: Record, events: Events) -> None:
    known = {repo.get("path") for repo in _call("repo", "list").get("repos", ())}
    missing = [member.clone for member in record.members if member.clone not in known]
    if not missing:
        return
    if not events.confirm("Add these repos to Orca?", [files.shorten(path) for path in missing]):
        by_hand = f"{_PROGRAM} repo add --path PATH"
        hint = f"run this on a terminal and say yes, or add each with: {by_hand}"
        raise RefusedError(f"Orca does not know {text.listing(missing)}", hint)
    for path in missing:
        _call("repo", "add", "--path", path)


def _link_issue(record: Record) -> None:
    """Orca takes only a number. The set may have a number, OWNER/REPO#NUMBER or a URL."""
    number = (record.issue or "").rpartition("#")[2].rpartition("/")[2]
    if not number.isdecimal():
        return
    for member in record.writable:
        _call_until_known("worktree", "set", "--worktree", f"path:{member.path}", "--issue", number)


def _call(*args: str) -> Any:
    result = process.run([_PROGRAM, *args, "--json"], own_session=True, timeout=60)
    try:
        reply = json.loads(result.out)
        if reply["ok"]:
            return reply["result"]
        problem = f"{reply['error'].get('code')}: {reply['error'].get('message')}"
    except (ValueError, KeyError, TypeError):
        problem = result.err or "it gave no answer"

    message = f"orca {args[0]} failed: {problem}"
    hint = "check that Orca is running, or use --terminal inline"
    if "selector_not_found" in problem or "repo_not_found" in problem:
        raise _UnknownToOrcaError(message, hint)
    raise PolyError(message, hint)


def _call_until_known(*args: str) -> None:
    deadline = time.monotonic() + _SCAN_SECONDS
    while True:
        try:
            _call(*args)
            return
        except _UnknownToOrcaError:
            if time.monotonic() > deadline:
                raise
            time.sleep(0.5)
