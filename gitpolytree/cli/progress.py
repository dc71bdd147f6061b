"""Live progress, one line a repo. Quick work ends before any is drawn, or rich is imported."""

import os
import sys
import threading
import time
from typing import TYPE_CHECKING

from gitpolytree.cli.layout import visible

if TYPE_CHECKING:
    from rich.live import Live

_PATIENCE = 0.35
_MOST_LINES = 12


def _last_line(log: str) -> str:
    with open(log, "rb") as file:
        file.seek(max(0, os.fstat(file.fileno()).st_size - 300))
        lines = file.read(300).decode(errors="replace").strip().splitlines()
    return lines[-1].strip() if lines and not lines[-1].startswith("$ ") else ""


class Progress:
    def __init__(self, guard: threading.RLock) -> None:
        """`guard` is held by whoever writes to the terminal."""
        self._guard = guard
        self._steps: dict[tuple[str, str], str | None] = {}
        self._live: Live | None = None
        self._quiet_since = time.monotonic()
        threading.Thread(target=self._animate, daemon=True).start()

    def update(self, repo: str, step: str, active: bool, log: str | None) -> None:
        if active:
            self._steps[repo, step] = log
        else:
            self._steps.pop((repo, step), None)
        if not self._steps and self._live:
            self.hide()

    def hide(self) -> None:
        self._quiet_since = time.monotonic()
        if self._live:
            self._live.stop()
            self._live = None

    def _animate(self) -> None:
        while True:
            time.sleep(0.1)
            if self._steps and time.monotonic() - self._quiet_since > _PATIENCE:
                self._draw()

    def _draw(self) -> None:
        from rich.console import Console
        from rich.live import Live
        from rich.spinner import Spinner
        from rich.table import Table
        from rich.text import Text

        with self._guard:
            if not (steps := [*self._steps.items()]):
                return
            table = Table.grid(padding=(0, 1))
            spinner = Spinner("dots", style="cyan")
            spinner.start_time = 0
            for (repo, step), log in steps[:_MOST_LINES]:
                line = Text.assemble(
                    visible(step),
                    (f"  {visible(_last_line(log))}" if log else "", "dim"),
                    no_wrap=True,
                    overflow="ellipsis",
                )
                table.add_row(spinner, Text(visible(repo), "bold", no_wrap=True), line)
            if len(steps) > _MOST_LINES:
                table.add_row("", "", f"and {len(steps) - _MOST_LINES} more")
            if not self._live:
                console = Console(file=sys.stderr)
                self._live = Live(
                    console=console,
                    auto_refresh=False,
                    transient=True,
                    redirect_stdout=False,
                    redirect_stderr=False,
                )
                self._live.start()
            self._live.update(table, refresh=True)
