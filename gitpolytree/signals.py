"""Handling Ctrl-C and requests to end.

A handler can be interrupted by the next signal, and one Ctrl-C often makes two: the terminal sends
one, and git passes its own on to us. So no handler may take a lock.
"""

import _thread
import signal
import threading
import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from types import FrameType

STOP = (signal.SIGINT, signal.SIGTERM, signal.SIGHUP)

_SAME_CTRL_C_SECONDS = 0.2
_IMPORTLIB = "<frozen importlib._bootstrap>"
_ITS_LOCK_CODE = ("_get_module_lock", "cb", "acquire", "release", "__enter__", "__exit__")


class Flag:
    """For a handler to set. Unlike threading.Event, it has no lock."""

    is_set = False

    def set(self) -> None:
        self.is_set = True

    def clear(self) -> None:
        self.is_set = False


shielded = Flag()  # set within `process.uninterrupted`, where Ctrl-C reaches no child


def raise_on_stop() -> None:
    """Turn each of these signals into KeyboardInterrupt, so that a half-made change is undone."""
    last_ctrl_c = -_SAME_CTRL_C_SECONDS

    def interrupt(number: int, frame: FrameType | None) -> None:
        nonlocal last_ctrl_c
        if _is_in_import_locks(frame):
            # Have it sent again in a moment. A threading.Thread would take a lock to start.
            _thread.start_new_thread(signal.pthread_kill, (threading.get_ident(), number))
            return
        if number == signal.SIGINT:
            now = time.monotonic()
            if now - last_ctrl_c < _SAME_CTRL_C_SECONDS:
                return  # it would come just as the undoing begins
            last_ctrl_c = now
        raise KeyboardInterrupt

    for number in STOP:
        if signal.getsignal(number) != signal.SIG_IGN:
            signal.signal(number, interrupt)


def _is_in_import_locks(frame: FrameType | None) -> bool:
    """An exception there can be lost, and leave a lock held, so that our threads would hang."""
    while frame:
        if frame.f_code.co_filename == _IMPORTLIB and frame.f_code.co_name in _ITS_LOCK_CODE:
            return True
        frame = frame.f_back
    return False


def can_be_handled() -> bool:
    return threading.current_thread() is threading.main_thread()


@contextmanager
def handling(numbers: Sequence[int], handler: Callable[[int], object]) -> Iterator[None]:
    """Handle signals for a while. Unlike ignoring them, this is not inherited by children."""
    previous = {}
    if can_be_handled():
        for number in numbers:
            previous[number] = signal.signal(number, lambda received, _: handler(received))
    try:
        yield
    finally:
        for number, old_handler in previous.items():
            signal.signal(number, old_handler)


@contextmanager
def kept_from_child() -> Iterator[None]:
    """Shield a child that is starting, and has not yet left our process group."""
    if not shielded.is_set:
        yield
        return
    previous = signal.pthread_sigmask(signal.SIG_BLOCK, [signal.SIGINT])
    try:
        yield
    finally:
        signal.pthread_sigmask(signal.SIG_SETMASK, previous)


@contextmanager
def unshielded() -> Iterator[None]:
    """For a step that may fail, and whose children need the terminal to ask for a password."""
    was_set = shielded.is_set
    shielded.clear()
    try:
        yield
    finally:
        shielded.is_set = was_set
