"""Live progress, one line a step. Quick work ends before any is drawn, or rich is imported."""

import os
import sys
import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager
from typing import TYPE_CHECKING, NamedTuple

from gitpolytree.cli.render.columns import visible

if TYPE_CHECKING:
    from rich.live import Live
    from rich.table import Table

_PATIENCE_SECONDS = 0.35
_FRAME_SECONDS = 0.1
_MOST_LINES = 12
_LOG_TAIL_BYTES = 300


class RunningStep(NamedTuple):
    repo: str
    label: str
    log: str | None


class ProgressDisplay:
    def __init__(self, terminal_lock: threading.RLock) -> None:
        """The lock is held by whoever writes to the terminal."""
        self._terminal_lock = terminal_lock
        self._steps: list[RunningStep] = []
        self._live: Live | None = None
        self._animator: threading.Thread | None = None
        self._hidden_at = 0.0

    @contextmanager
    def showing(self, repo: str, label: str, log: str | None) -> Iterator[None]:
        step = RunningStep(repo, label, log)
        with self._terminal_lock:
            self._steps.append(step)
            if not self._animator:
                self._hidden_at = time.monotonic()
                self._animator = threading.Thread(target=self._animate, daemon=True)
                self._animator.start()
        try:
            yield
        finally:
            with self._terminal_lock:
                self._steps.remove(step)
                if self._live and not self._steps:
                    self.hide()

    def hide(self) -> None:
        """Clear the lines. They come back if the terminal then stays quiet for a moment."""
        self._hidden_at = time.monotonic()
        if self._live:
            self._live.stop()
            self._live = None

    def _animate(self) -> None:
        while True:
            time.sleep(_FRAME_SECONDS)
            with self._terminal_lock:
                if self._steps and time.monotonic() - self._hidden_at > _PATIENCE_SECONDS:
                    self._live = self._live or _start_live()
                    self._live.update(_table(self._steps), refresh=True)


def _start_live() -> "Live":
    from rich.console import Console  # noqa: PLC0415
    from rich.live import Live  # noqa: PLC0415

    live = Live(
        console=Console(file=sys.stderr),
        auto_refresh=False,
        transient=True,
        redirect_stdout=False,
        redirect_stderr=False,
    )
    live.start()
    return live


def _table(steps: list[RunningStep]) -> "Table":
    from rich.spinner import Spinner  # noqa: PLC0415
    from rich.table import Table  # noqa: PLC0415
    from rich.text import Text  # noqa: PLC0415

    table = Table.grid(padding=(0, 1))
    spinner = Spinner("dots", style="cyan")
    spinner.start_time = 0  # each frame has a new spinner, which would otherwise never turn
    for step in steps[:_MOST_LINES]:
        line = Text(visible(step.label), no_wrap=True, overflow="ellipsis")
        if step.log:
            line.append(f"  {visible(_last_line(step.log))}", "dim")
        table.add_row(spinner, Text(visible(step.repo), "bold", no_wrap=True), line)
    if len(steps) > _MOST_LINES:
        table.add_row("", "", f"and {len(steps) - _MOST_LINES} more")
    return table


def _last_line(log: str) -> str:
    """The latest output in a log, but not the line that names the command."""
    try:
        with open(log, "rb") as file:
            file.seek(max(0, os.fstat(file.fileno()).st_size - _LOG_TAIL_BYTES))
            lines = file.read(_LOG_TAIL_BYTES).decode(errors="replace").strip().splitlines()
    except FileNotFoundError:
        return ""
    if not lines or lines[-1].startswith("$ "):
        return ""
    return lines[-1].strip()
