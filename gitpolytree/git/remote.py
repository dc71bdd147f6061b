"""Talking to many remotes at once, without hanging on a prompt."""

import re
import threading
import time
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager, nullcontext
from typing import NamedTuple

from gitpolytree import parallel, text
from gitpolytree.errors import UnreachableError, combine
from gitpolytree.events import Events
from gitpolytree.git import command, layout
from gitpolytree.git.handle import Git
from gitpolytree.process import Completed

_NO_PROMPTS = {
    "GIT_TERMINAL_PROMPT": "0",
    "GIT_ASKPASS": "",
    "SSH_ASKPASS_REQUIRE": "never",
    "GCM_INTERACTIVE": "never",
}
_STALL_LIMIT = ("http.lowSpeedLimit=1", "http.lowSpeedTime=120")
_RETRIES = ((0.1, 4), (0.4, 1))  # the seconds to wait, and how many calls to make at once
_TIMEOUT_SECONDS = 60  # a failure that took this long is not worth waiting for again
_PATIENCE_SECONDS = 4  # after this, a remote that has not answered is named


class Call(NamedTuple):
    """One git command that uses the network."""

    name: str  # of the repo
    git: Git
    remote: str
    args: tuple[str, ...]
    step: str  # shown while it runs
    needs_repo_lock: bool = False


class Answer(NamedTuple):
    call: Call
    result: Completed
    prompted: bool = False  # it ran on the terminal, where git could ask for a password


def fetch(name: str, clone: Git, remote: str, refspecs: Iterable[str]) -> Call:
    """Fetch these refs and no others. Those that the remote has deleted are deleted here."""
    options = ["--quiet", "--no-tags", "--prune", "--no-prune-tags", "--refmap=", "--no-auto-gc"]
    options += ["--no-recurse-submodules", "--no-write-fetch-head"]
    args = ("fetch", *options, "--", remote, *dict.fromkeys(refspecs))
    # The reflog is how a rewritten base is recognised, and a bare clone keeps none by default.
    logging = clone.with_settings("core.logAllRefUpdates=true")
    return Call(name, logging, remote, args, "fetching", needs_repo_lock=True)


def clone(name: str, url: str, parent: str, folder: str) -> Call:
    """Clone into a folder under `parent`. The URL may be someone else's, so it runs no program."""
    git = Git(parent).with_settings("protocol.ext.allow=never")
    return Call(name, git, url, ("clone", "--quiet", "--", url, folder), "cloning")


def refspec_if_present(remote: str, branch: str) -> str:
    """A refspec for a branch that may not exist. Only a pattern is allowed to match nothing."""
    middle = (len(branch) + 1) // 2
    pattern = f"{branch[:middle]}*{branch[middle:]}"
    return f"+refs/heads/{pattern}:refs/remotes/{remote}/{pattern}"


def ask_default_branch(name: str, clone: Git, remote: str) -> Call:
    return Call(name, clone, remote, ("ls-remote", "--symref", "--", remote, "HEAD"), "asking")


def default_branch(answer: Answer) -> str | None:
    match = re.match(r"ref: refs/heads/(.+)\tHEAD", answer.result.text)
    return match[1] if match else None


def ask_for_branches(name: str, clone: Git, remote: str) -> Call:
    return Call(name, clone, remote, ("ls-remote", "--heads", "--", remote), "asking")


def branch_names(answer: Answer) -> list[str]:
    return [line.partition("\trefs/heads/")[2] for line in answer.result.lines]


def run_one(call: Call, events: Events, *, prompts: bool = False) -> Answer:
    with layout.repo_lock(call.git.folder) if call.needs_repo_lock else nullcontext():
        if prompts:
            with events.terminal():
                return Answer(call, command.attempt(call.git, *call.args), prompted=True)
        silent = call.git.with_settings(*_STALL_LIMIT).with_env(**_NO_PROMPTS)
        with events.step(call.name, call.step):
            return Answer(call, command.attempt(silent, *call.args, own_session=True))


@contextmanager
def _naming_slow_remotes(waiting: list[Call], events: Events, hint: str) -> Iterator[None]:
    """Calls are taken out of `waiting` as they end."""

    def name_them() -> None:
        names = dict.fromkeys(f"{call.name} ({call.remote})" for call in list(waiting))
        if names:
            advice = f"\nTo stop waiting, press Ctrl-C; then {hint}" if hint else ""
            events.note(f"Still waiting for {text.listing(names)}.{advice}")

    timer = threading.Timer(_PATIENCE_SECONDS, name_them)
    timer.start()
    try:
        yield
    finally:
        timer.cancel()


def run_calls(
    calls: Sequence[Call],
    jobs: int,
    events: Events,
    reached: Callable[[Answer], bool] = lambda answer: answer.result.code == 0,
    *,
    hint: str = "",
    on_reached: Callable[[Answer], object] = lambda answer: None,
) -> list[Answer]:
    """Make all calls at once, without prompts.

    A server may limit connections, so failures are tried again a few at a time. What still
    fails may need a password, and runs in turn on the terminal. `hint` is for a user who does
    not want to wait for a slow remote. `on_reached` is given each good answer as it comes.
    """

    def run(call: Call, *, prompts: bool = False) -> Answer:
        answer = run_one(call, events, prompts=prompts)
        if reached(answer):
            on_reached(answer)
        return answer

    def failed() -> list[int]:
        return [number for number, answer in enumerate(answers) if not reached(answer)]

    def run_again(number: int) -> None:
        answers[number] = run(calls[number])

    def run_first(call: Call) -> Answer:
        answer = run(call)
        waiting.remove(call)
        return answer

    started = time.monotonic()
    waiting = list(calls)
    with _naming_slow_remotes(waiting, events, hint):
        answers = parallel.run_all(run_first, calls, jobs)

    for pause, width in _RETRIES:
        if not failed() or time.monotonic() - started >= _TIMEOUT_SECONDS:
            break
        time.sleep(pause)
        first, *others = failed()
        run_again(first)
        if reached(answers[first]):  # if it fails alone too, crowding was not the cause
            parallel.run_all(run_again, others, min(jobs, width))

    if events.interactive:
        for number in failed():
            answers[number] = run(calls[number], prompts=True)
            if not reached(answers[number]):
                break
    return answers


def unreachable(answer: Answer, hint: str) -> UnreachableError:
    cause = answer.result.err.partition("\n\n")[0]  # git's general advice follows a blank line
    said = text.tail("\n".join(cause.splitlines()[:3]))
    message = f"cannot reach or log in to '{answer.call.remote}':{said}"
    return UnreachableError(message, hint).about(answer.call.name)


def require(
    calls: Sequence[Call],
    jobs: int,
    events: Events,
    hint: str,
    on_reached: Callable[[Answer], object] = lambda answer: None,
) -> list[Answer]:
    """As `run_calls`, but every call has to succeed."""
    answers = run_calls(calls, jobs, events, hint=hint, on_reached=on_reached)
    failures = [unreachable(answer, hint) for answer in answers if answer.result.code]
    if failures:
        raise combine(failures)
    return answers
