"""Doing one thing in many repos at once. Threads are enough, as the work is in child processes."""

import os
import sys
import threading
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from typing import Generic, Protocol, TypeVar

from gitpolytree import process, signals, text
from gitpolytree.errors import EXPECTED, PolyError, combine, explain


class Named(Protocol):
    @property
    def name(self) -> str: ...


Item = TypeVar("Item")
NamedItem = TypeVar("NamedItem", bound=Named)
Value = TypeVar("Value")


class Results(Generic[Value]):
    """What one step gave in each member, by name and in order. Some may have failed."""

    def __init__(self, done: dict[str, Value], failed: dict[str, PolyError]) -> None:
        self.done = done
        self.failed = failed

    def failure(self) -> PolyError | None:
        """One error that names every member that failed."""
        return combine(list(self.failed.values())) if self.failed else None

    def require_all(self) -> dict[str, Value]:
        if failure := self.failure():
            raise failure
        return self.done

    def partial_failure(self, verb: str, hint: str) -> PolyError | None:
        """For a step that cannot be taken back: also say where it was done, such as "pushed"."""
        failure = self.failure()
        if failure:
            done = text.listing(self.done, 20) or "none"
            failed = text.listing(self.failed, 20)
            failure.with_outcome(f"{verb.capitalize()}: {done}. Not {verb}: {failed}.")
            failure.hint = hint
        return failure


def cores() -> int:
    if sys.platform == "linux":
        return len(os.sched_getaffinity(0))
    return os.cpu_count() or 1


def for_each(
    work: Callable[[NamedItem], Value], members: Iterable[NamedItem], jobs: int
) -> Results[Value]:
    """Do the work in each member. One failure does not stop the others."""
    items = list(members)
    results: Results[Value] = Results({}, {})
    for item, outcome in zip(items, _attempt_all(work, items, jobs), strict=True):
        if isinstance(outcome, PolyError):
            results.failed[item.name] = outcome
        else:
            results.done[item.name] = outcome
    return results


def run_all(work: Callable[[Item], Value], items: Iterable[Item], jobs: int) -> list[Value]:
    """Each item's result, in order, or one error that names every failure."""
    outcomes = _attempt_all(work, list(items), jobs)
    failures = [outcome for outcome in outcomes if isinstance(outcome, PolyError)]
    if failures:
        raise combine(failures)
    return [outcome for outcome in outcomes if not isinstance(outcome, PolyError)]


def in_turn(work: Callable[[Item], Value], items: Iterable[Item]) -> list[Value]:
    """As `run_all`, one at a time. Unlike a plain loop, it goes on to name every failure."""
    return run_all(work, items, 1)


def together(*tasks: Callable[[], object]) -> None:
    run_all(lambda task: task(), tasks, len(tasks))


class Background:
    """Work in members that goes on while the caller does other things."""

    def __init__(self) -> None:
        self._threads: list[threading.Thread] = []
        self._failed: dict[str, PolyError] = {}
        self._bugs: list[Exception] = []

    def start(self, work: Callable[[NamedItem], object], member: NamedItem) -> None:
        def attempt() -> None:
            try:
                self._failed.update(for_each(work, [member], 1).failed)
            except Exception as bug:
                self._bugs.append(bug)

        thread = threading.Thread(target=attempt, daemon=True)
        # Ctrl-C must not come between these two, or `stop` would miss the thread.
        with _stopping_children_on_signal():
            thread.start()
            self._threads.append(thread)

    def wait(self) -> dict[str, PolyError]:
        """Returns the failures, by member."""
        with _stopping_children_on_signal() as interrupted:
            _join(self._threads, interrupted)
        if self._bugs:
            raise self._bugs[0]
        return self._failed

    def stop(self) -> None:
        """End the child processes, and wait until the work has given up."""
        if any(thread.is_alive() for thread in self._threads):
            with process.uninterrupted():
                process.stop_children()
                _join(self._threads, process.stopping)
                process.stopping.clear()


def _attempt_all(
    work: Callable[[Item], Value], items: list[Item], jobs: int
) -> list[Value | PolyError]:
    pending = enumerate(items)  # shared by the workers, each of which takes the next item
    outcomes: dict[int, Value | PolyError] = {}
    bugs: list[Exception] = []

    def work_through_items() -> None:
        for index, item in pending:
            try:
                outcomes[index] = work(item)
            except EXPECTED as error:
                name = getattr(item, "name", None)
                outcomes[index] = explain(error).about(name) if name else explain(error)
            except Exception as bug:
                bugs.append(bug)

    workers = min(jobs, len(items))
    if workers <= 1:
        work_through_items()
    else:
        _on_threads(work_through_items, workers)
    if bugs:
        raise bugs[0]
    return [outcomes[index] for index in range(len(items))]


def _on_threads(task: Callable[[], None], count: int) -> None:
    """Run the task on each of `count` threads.

    After Ctrl-C this still waits for them all, so that none is changing things while the caller
    undoes them.
    """
    threads = [threading.Thread(target=task, daemon=True) for _ in range(count)]
    with _stopping_children_on_signal() as interrupted:
        for thread in threads:
            thread.start()
        _join(threads, interrupted)


@contextmanager
def _stopping_children_on_signal() -> Iterator[signals.Flag]:
    """Ctrl-C stops the child processes at once, but is raised only when the block has ended."""
    interrupted = signals.Flag()
    if signals.shielded.is_set:
        yield interrupted
        return

    def interrupt(_: int) -> None:
        interrupted.set()
        process.stop_children()

    with signals.handling(signals.STOP, interrupt):
        yield interrupted
    if interrupted.is_set:
        process.stopping.clear()
        raise KeyboardInterrupt


def _join(threads: list[threading.Thread], out_of_patience: signals.Flag) -> None:
    """Once that flag is set, a child process that takes over a second to end is killed."""
    for thread in threads:
        thread.join(1)
        while thread.is_alive():
            if out_of_patience.is_set:
                process.stop_children(force=True)
            thread.join(1)
