"""The terminal or pipe. Answers go to stdout; progress, notes and errors go to stderr."""

import io
import os
import shlex
import sys
import threading
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from typing import IO, TYPE_CHECKING, Any, TextIO

from gitpolytree import process
from gitpolytree.cli import layout
from gitpolytree.errors import PolyError, UsageError
from gitpolytree.events import Events

if TYPE_CHECKING:
    from gitpolytree.cli.progress import Progress


def _is_fancy(stream: TextIO) -> bool:
    return stream.isatty() and os.environ.get("TERM") != "dumb"


def _has_colour(stream: TextIO) -> bool:
    return _is_fancy(stream) and not os.environ.get("NO_COLOR")


class Console(Events):
    def __init__(self, json: bool = False) -> None:
        self._data: dict[str, Any] = {}
        self._progress: Progress | None = None
        self._guard = threading.RLock()
        for stream in (sys.stdout, sys.stderr):
            if isinstance(stream, io.TextIOWrapper):
                stream.reconfigure(encoding="utf-8", errors="surrogateescape")
        self.colour = _has_colour(sys.stdout)
        self.configure(json, quiet=False, verbose=False)

    def configure(self, json: bool, quiet: bool, verbose: bool) -> None:
        self.json = json
        self.quiet = quiet
        self.interactive = not json and os.isatty(0) and os.isatty(2)
        self._shows_progress = _is_fancy(sys.stderr) and not (json or quiet or verbose)
        process.trace = self._trace if verbose else None

    def _trace(self, argv: Sequence[str], cwd: str | None) -> None:
        self._say(f"+ {f'cd {shlex.quote(cwd)} && ' if cwd else ''}{shlex.join(argv)}", style="dim")

    def _say(self, text: str, label: str = "", style: str = "") -> None:
        text, style = layout.visible(text), style if _has_colour(sys.stderr) else ""
        line = f"{layout.paint(label, style)} {text}" if label else layout.paint(text, style)
        with self.terminal():
            print(line, file=sys.stderr, flush=True)

    def note(self, text: str) -> None:
        if not self.quiet:
            self._say(text)

    def warn(self, text: str) -> None:
        self._say(text, "warning:", "yellow")

    def progress(self, repo: str, step: str, active: bool, log: str | None = None) -> None:
        if self._shows_progress:
            from gitpolytree.cli.progress import Progress

            with self._guard:
                self._progress = self._progress or Progress(self._guard)
                self._progress.update(repo, step, active, log)

    @contextmanager
    def terminal(self) -> Iterator[None]:
        with self._guard:
            sys.stdout.flush()
            if self._progress:
                self._progress.hide()
            yield

    def confirm(self, question: str, details: Sequence[str] = ()) -> bool:
        if not self.interactive:
            return False
        with self.terminal():
            for detail in details:
                self._say("  " + detail.replace("\n", "\\n"))
            print(f"{layout.visible(question)} [y/N] ", end="", file=sys.stderr, flush=True)
            return sys.stdin.readline().strip().lower() in ("y", "yes")

    def approve(self, yes: bool, question: str, details: Sequence[str]) -> bool:
        """For a step that needs a yes, whether typed or given as --yes."""
        if not (yes or self.interactive):
            raise UsageError(f"cannot ask without a terminal: {question}", "answer yes with -y")
        return yes or self.confirm(question, details)

    def columns(self, rows: Sequence[Sequence[layout.Cell]], indent: str = "") -> list[str]:
        most = os.get_terminal_size(1).columns if sys.stdout.isatty() else None
        return layout.columns(rows, most, self.colour, indent)

    def answer(self, data: Mapping[str, Any], lines: Iterable[str] = ()) -> None:
        """The command's result, in both forms."""
        self._data |= data
        if not self.json:
            with self.terminal():
                sys.stdout.writelines(f"{line}\n" for line in lines)

    def report(self, data: Mapping[str, Any], lines: Iterable[str]) -> None:
        """An account of what was done, which -q leaves out."""
        self.answer(data, () if self.quiet else lines)

    def page(self, cwd: str, pieces: Iterable[bytes]) -> None:
        """Through git's pager, on a terminal."""
        from gitpolytree.git.run import attempt

        def feed(out: IO[bytes]) -> None:
            out.writelines(pieces)
            out.flush()

        with self.terminal():
            pager = attempt(cwd, "var", "GIT_PAGER").text if sys.stdout.isatty() else ""
            if pager in ("", "cat"):
                feed(sys.stdout.buffer)
            else:
                defaults = {"LESS": os.environ.get("LESS", "FRX"), "LV": os.environ.get("LV", "-c")}
                process.attach(["sh", "-c", pager], env=defaults, feed=feed)

    def long_answer(self, cwd: str, data: Mapping[str, Any], lines: Sequence[str]) -> None:
        if not self.json and sys.stdout.isatty() and len(lines) >= os.get_terminal_size(1).lines:
            self.page(cwd, (os.fsencode(f"{line}\n") for line in lines))
        else:
            self.answer(data, lines)

    def finish(self, error: PolyError | None = None) -> None:
        with self.terminal():
            if self.json:
                import json

                from gitpolytree.schema import envelope

                print(json.dumps(envelope(self._data, error)), flush=True)
            elif error:
                self._say(error.message, "error:", "red")
                for line in error.hint.splitlines():
                    self._say(line, "hint:", "yellow")
