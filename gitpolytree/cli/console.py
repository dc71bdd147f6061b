"""The terminal or pipe. Answers go to stdout; progress, notes and errors go to stderr."""

import io
import json
import os
import shlex
import sys
import threading
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from typing import IO, Any, TextIO

from gitpolytree import process
from gitpolytree.cli.render.columns import Cell, Style, columns, paint, visible
from gitpolytree.cli.render.progress import ProgressDisplay
from gitpolytree.errors import PolyError, UsageError
from gitpolytree.events import Events
from gitpolytree.git import config as git_config
from gitpolytree.sets import describe

# The `poly` shell function sets this to a file, and then goes to the folder that we write there.
CD_FILE = "POLY_CD_FILE"


def _is_capable_terminal(stream: TextIO) -> bool:
    return stream.isatty() and os.environ.get("TERM") != "dumb"


def _has_colour(stream: TextIO) -> bool:
    return _is_capable_terminal(stream) and not os.environ.get("NO_COLOR")


class Console(Events):
    def __init__(self, *, json: bool = False) -> None:
        for stream in (sys.stdout, sys.stderr):
            if isinstance(stream, io.TextIOWrapper):
                stream.reconfigure(encoding="utf-8", errors="surrogateescape")
        self.colour = _has_colour(sys.stdout)
        self._data: dict[str, Any] = {}  # what --json prints at the end
        self._terminal_lock = threading.RLock()
        self._progress = ProgressDisplay(self._terminal_lock)
        self.configure(json=json, quiet=False, verbose=False)

    def configure(self, *, json: bool, quiet: bool, verbose: bool) -> None:
        self.json = json
        self.quiet = quiet
        self.interactive = not json and os.isatty(0) and os.isatty(2)
        self._shows_progress = _is_capable_terminal(sys.stderr) and not (json or quiet or verbose)
        process.trace = self._trace if verbose else None

    def _trace(self, argv: Sequence[str], cwd: str | None) -> None:
        line = shlex.join(argv)
        if cwd:
            line = f"cd {shlex.quote(cwd)} && {line}"
        self._say(f"+ {line}", style=Style.DIM)

    def _say(self, text: str, *, label: str = "", style: Style | None = None) -> None:
        """Write to stderr. The style is for the label, or for the text if there is none."""
        if not _has_colour(sys.stderr):
            style = None
        text = visible(text)
        line = f"{paint(label, style)} {text}" if label else paint(text, style)
        with self.terminal():
            print(line, file=sys.stderr, flush=True)

    def note(self, text: str) -> None:
        if not self.quiet:
            self._say(text)

    def warn(self, text: str) -> None:
        self._say(text, label="warning:", style=Style.YELLOW)

    @contextmanager
    def step(self, repo: str, step: str, log: str | None = None) -> Iterator[None]:
        if not self._shows_progress:
            yield
            return
        with self._progress.showing(repo, step, log):
            yield

    @contextmanager
    def terminal(self) -> Iterator[None]:
        with self._terminal_lock:
            sys.stdout.flush()
            self._progress.hide()
            yield

    def confirm(self, question: str, details: Sequence[str] = ()) -> bool:
        if not self.interactive:
            return False
        with self.terminal():
            for detail in details:
                self._say("  " + detail.replace("\n", "\\n"))
            print(f"{visible(question)} [y/N] ", end="", file=sys.stderr, flush=True)
            return sys.stdin.readline().strip().lower() in ("y", "yes")

    def approve(self, question: str, details: Sequence[str], *, yes: bool) -> bool:
        """For a step that needs a yes, whether typed or given as --yes."""
        if yes:
            return True
        if not self.interactive:
            raise UsageError(f"cannot ask without a terminal: {question}", "answer yes with -y")
        return self.confirm(question, details)

    def send_shell_to(self, path: str) -> bool:
        """Move the user's shell. This works only if it started us through the `poly` function."""
        cd_file = os.environ.pop(CD_FILE, None)  # a program that we start must not move it again
        if not cd_file:
            return False
        with open(cd_file, "wb") as file:
            file.write(os.fsencode(f"{path}\n"))
        return True

    def columns(self, rows: Sequence[Sequence[Cell]], indent: str = "") -> list[str]:
        """The rows as lines that fit the terminal."""
        most = os.get_terminal_size(1).columns if sys.stdout.isatty() else None
        return columns(rows, most, colour=self.colour, indent=indent)

    def answer(self, data: Mapping[str, Any], lines: Iterable[str] = ()) -> None:
        """The command's result, as fields for --json and as lines for everyone else."""
        self._data |= data
        if not self.json:
            with self.terminal():
                sys.stdout.writelines(f"{line}\n" for line in lines)

    def report(self, data: Mapping[str, Any], lines: Iterable[str]) -> None:
        """An account of what was done, which -q leaves out."""
        self.answer(data, () if self.quiet else lines)

    def page(self, cwd: str, pieces: Iterable[bytes]) -> None:
        """Write to stdout, through git's pager if that is a terminal."""

        def feed(out: IO[bytes]) -> None:
            out.writelines(pieces)
            out.flush()

        with self.terminal():
            pager = git_config.pager(cwd) if sys.stdout.isatty() else None
            if not pager:
                feed(sys.stdout.buffer)
                return
            as_git_sets = {"LESS": os.environ.get("LESS", "FRX"), "LV": os.environ.get("LV", "-c")}
            process.attach(["sh", "-c", pager], env=as_git_sets, feed=feed)

    def long_answer(self, cwd: str, data: Mapping[str, Any], lines: Sequence[str]) -> None:
        """As `answer`, but paged if it does not fit the screen."""
        if not self.json and sys.stdout.isatty() and len(lines) >= os.get_terminal_size(1).lines:
            self.page(cwd, (os.fsencode(f"{line}\n") for line in lines))
        else:
            self.answer(data, lines)

    def finish(self, error: PolyError | None = None) -> None:
        """Print the JSON object, or else the error if there is one."""
        with self.terminal():
            if self.json:
                print(json.dumps(describe.envelope(self._data, error)), flush=True)
            elif error:
                self._say(error.message, label="error:", style=Style.RED)
                for line in error.hint.splitlines():
                    self._say(line, label="hint:", style=Style.YELLOW)
