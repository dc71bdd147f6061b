"""Doing one thing in many repos at once. Threads suffice: the work is in child processes."""

import threading
from collections.abc import Callable, Iterable
from typing import TypeVar

from gitpolytree import process
from gitpolytree.errors import PolyError, combine, explain

T = TypeVar("T")
R = TypeVar("R")


def attempt_all(work: Callable[[T], R], items: Iterable[T], jobs: int) -> list[R | PolyError]:
    """Each item's result or failure, in order. One failure does not stop the others."""
    queue = list(enumerate(items))
    pending = iter(queue)
    results: dict[int, R | PolyError] = {}
    bugs: list[Exception] = []

    def drain() -> None:
        for index, item in pending:
            try:
                results[index] = work(item)
            except (PolyError, OSError) as error:
                name = getattr(item, "name", None)
                results[index] = explain(error).about(name) if name else explain(error)
            except Exception as bug:
                bugs.append(bug)

    if min(jobs, len(queue)) <= 1:
        drain()
    else:
        _on_threads(drain, min(jobs, len(queue)))
    if bugs:
        raise bugs[0]
    return [results[index] for index, _ in queue]


def run_all(work: Callable[[T], R], items: Iterable[T], jobs: int) -> list[R]:
    """Each item's result, in order, or one error that names every failure."""
    results = attempt_all(work, items, jobs)
    if failures := [result for result in results if isinstance(result, PolyError)]:
        raise combine(failures)
    return [result for result in results if not isinstance(result, PolyError)]


def together(*tasks: Callable[[], object]) -> None:
    run_all(lambda task: task(), tasks, len(tasks))


def _on_threads(drain: Callable[[], None], count: int) -> None:
    def worker(done: threading.Event) -> None:
        try:
            drain()
        finally:
            done.set()

    def interrupt(_: int) -> None:
        interrupted.append(True)
        process.stop_children()

    # No worker may still be changing things when the caller starts to undo them.
    interrupted: list[bool] = []
    finished = [threading.Event() for _ in range(count)]
    with process.handling(process.STOP_SIGNALS, interrupt):
        for done in finished:
            threading.Thread(target=worker, args=(done,), daemon=True).start()
        for done in finished:
            while not done.wait(1):
                if interrupted:
                    process.stop_children(force=True)
    if interrupted:
        process.stopping.clear()
        raise KeyboardInterrupt
