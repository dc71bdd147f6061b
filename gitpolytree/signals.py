"""Handling Ctrl-C and requests to end.

A handler can be interrupted by the next signal, and one Ctrl-C often makes two: the terminal sends
one, and git passes its own on to us. So no handler may take a lock.
"""

import signal
import threading
import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager

STOP = (signal.SIGINT, signal.SIGTERM, signal.SIGHUP)

_SAME_CTRL_C_SECONDS = 0.2


class Flag:
    """For a handler to set. Unlike threading.Event, it has no lock."""

    is_set = False

    def set(self) -> None:
        self.is_set = True

    def clear(self) -> None:
        self.is_set = False


def raise_on_stop() -> None:
    """Turn each of these signals into KeyboardInterrupt, so that a half-made change is undone."""
    last_ctrl_c = -_SAME_CTRL_C_SECONDS

    def interrupt(number: int, _: object) -> None:
        nonlocal last_ctrl_c
        if number == signal.SIGINT:
            now = time.monotonic()
            if now - last_ctrl_c < _SAME_CTRL_C_SECONDS:
                return  # it would come just as the undoing begins
            last_ctrl_c = now
        raise KeyboardInterrupt

    for number in STOP:
        if signal.getsignal(number) != signal.SIG_IGN:
            signal.signal(number, interrupt)


@contextmanager
def handling(numbers: Sequence[int], handler: Callable[[int], object]) -> Iterator[None]:
    """Handle signals for a while. Unlike ignoring them, this is not inherited by children."""
    previous = {}
    if threading.current_thread() is threading.main_thread():
        for number in numbers:
            previous[number] = signal.signal(number, lambda received, _: handler(received))
    try:
        yield
    finally:
        for number, old_handler in previous.items():
            signal.signal(number, old_handler)


@contextmanager
def uninterrupted() -> Iterator[None]:
    """For undoing and for saving, which a second Ctrl-C must not cut short."""
    with handling(STOP, lambda _: None):
        yield
