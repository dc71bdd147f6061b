"""Talking to remotes, many at once, without hanging on a prompt."""

import re
import time
from collections.abc import Callable, Iterable, Sequence
from contextlib import nullcontext
from typing import NamedTuple

from gitpolytree import parallel, text
from gitpolytree.errors import UnreachableError, combine
from gitpolytree.events import Events
from gitpolytree.git import layout
from gitpolytree.git.run import attempt
from gitpolytree.process import Result

_NO_PROMPTS = {
    "GIT_TERMINAL_PROMPT": "0",
    "GIT_ASKPASS": "",
    "SSH_ASKPASS_REQUIRE": "never",
    "GCM_INTERACTIVE": "never",
}
_STALL_LIMIT = ("-c", "http.lowSpeedLimit=1", "-c", "http.lowSpeedTime=120")
_BACKOFF_SECONDS = (0.1, 0.4)
_RETRY_SECONDS = (
    60  # a failure that took longer was a timeout, which is not worth waiting for again
)


class Call(NamedTuple):
    """One git command that uses the network."""

    name: str
    cwd: str
    remote: str
    args: tuple[str, ...]
    step: str = "fetching"


def fetch(name: str, clone: str, remote: str, refspecs: Iterable[str]) -> Call:
    """Fetch these refs and no others; those that the remote has deleted are forgotten."""
    options = ["--quiet", "--no-tags", "--prune", "--no-prune-tags", "--refmap=", "--no-auto-gc"]
    options += ["--no-recurse-submodules", "--no-write-fetch-head"]
    return Call(name, clone, remote, ("fetch", *options, "--", remote, *dict.fromkeys(refspecs)))


def if_present(remote: str, branch: str) -> str:
    """A refspec for a branch that may not exist: only a pattern may match nothing."""
    middle = (len(branch) + 1) // 2
    pattern = f"{branch[:middle]}*{branch[middle:]}"
    return f"+refs/heads/{pattern}:refs/remotes/{remote}/{pattern}"


def ask_default_branch(name: str, clone: str, remote: str) -> Call:
    return Call(name, clone, remote, ("ls-remote", "--symref", "--", remote, "HEAD"), "asking")


def default_branch(answer: Result) -> str | None:
    match = re.match(r"ref: refs/heads/(.+)\tHEAD", answer.text)
    return match[1] if match else None


def run_calls(
    calls: Sequence[Call],
    jobs: int,
    events: Events,
    reached: Callable[[Result], bool] = lambda result: result.code == 0,
) -> list[Result]:
    """All at once without prompts; failures again more gently; at last in turn on the terminal."""

    def run(call: Call, prompts: bool = False) -> Result:
        with layout.repo_lock(call.cwd) if call.args[0] == "fetch" else nullcontext():
            if prompts:
                return attempt(call.cwd, *call.args)
            with events.step(call.name, call.step):
                return attempt(call.cwd, *_STALL_LIMIT, *call.args, env=_NO_PROMPTS, session=True)

    started = time.monotonic()
    results = dict(zip(calls, parallel.run_all(run, calls, jobs), strict=True))
    for pause, width in zip(_BACKOFF_SECONDS, (min(jobs, 4), 1), strict=True):
        failed = [call for call in calls if not reached(results[call])]
        if failed and time.monotonic() - started < _RETRY_SECONDS:
            time.sleep(pause)
            # When the first still fails alone, crowding was not the cause.
            results[failed[0]] = run(failed[0])
            if reached(results[failed[0]]):
                results |= zip(failed[1:], parallel.run_all(run, failed[1:], width), strict=True)
    for call in calls:
        if events.interactive and not reached(results[call]):
            with events.terminal():
                results[call] = run(call, prompts=True)
            if not reached(results[call]):
                break
    return [results[call] for call in calls]


def unreachable(call: Call, result: Result, hint: str) -> UnreachableError:
    said = text.tail("\n".join(result.err.splitlines()[:3]))
    return UnreachableError(f"cannot reach or log in to '{call.remote}':{said}", hint).about(
        call.name
    )


def require(calls: Sequence[Call], jobs: int, events: Events, hint: str) -> list[Result]:
    results = run_calls(calls, jobs, events)
    if failed := [unreachable(c, r, hint) for c, r in zip(calls, results, strict=True) if r.code]:
        raise combine(failed)
    return results
