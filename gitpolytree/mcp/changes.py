"""Running the tools that change something: in turn, and on the main thread.

Only the main thread gets signals. There a call can be cancelled exactly as Ctrl-C ends a command,
which stops its child processes and undoes what is half done.
"""

import queue
import signal
import threading
from collections.abc import Callable
from concurrent.futures import Future
from typing import Generic, TypeVar

from gitpolytree import process

Value = TypeVar("Value")


class ChangeQueue(Generic[Value]):
    def __init__(self) -> None:
        self._waiting: queue.SimpleQueue[tuple[Callable[[], Value], Future[Value]] | None]
        self._waiting = queue.SimpleQueue()
        self._main_thread = threading.get_ident()
        self._lock = threading.Lock()
        self._running: Future[Value] | None = None
        self._was_cancelled = False

    def submit(self, work: Callable[[], Value]) -> Future[Value]:
        future: Future[Value] = Future()
        self._waiting.put((work, future))
        return future

    def cancel(self, future: Future[Value]) -> None:
        with self._lock:
            if not future.cancel() and self._running is future:
                self._was_cancelled = True
                signal.pthread_kill(self._main_thread, signal.SIGTERM)

    def close(self) -> None:
        self._waiting.put(None)

    def run_until_closed(self) -> None:
        while job := self._waiting.get():
            self._was_cancelled = False
            try:
                self._run(*job)
            except KeyboardInterrupt:
                if not self._was_cancelled:
                    raise
            process.stopping.clear()

    def _run(self, work: Callable[[], Value], future: Future[Value]) -> None:
        try:
            with self._lock:
                if not future.set_running_or_notify_cancel():
                    return
                self._running = future
            future.set_result(work())
        except Exception as bug:
            future.set_exception(bug)
        finally:
            with self._lock:
                self._running = None
