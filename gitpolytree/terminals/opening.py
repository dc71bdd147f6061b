"""Starting a launch in a new window, tab or pane."""

import json
import os
import time
from typing import NamedTuple

from gitpolytree import files, process, text
from gitpolytree.errors import PolyError
from gitpolytree.events import Events
from gitpolytree.process import Completed, Launch
from gitpolytree.sets.model import Record
from gitpolytree.terminals import launcher, orca
from gitpolytree.terminals.registry import ORCA, TMUX, WARP, Terminal

_LONGEST_TITLE = 40
_OPENING_SECONDS = 5


class _Window(NamedTuple):
    """The values for the {fields} of a terminal's words. No terminal reads any as syntax."""

    title: str
    session: str  # groups a team's windows, in terminals that can
    dir: str
    line: str
    distro: str


def open_in(terminal: Terminal, record: Record, launch: Launch, events: Events) -> str:
    """Returns where the launch went, in words."""
    script = launcher.write(launch, terminal)
    window = _Window(
        title=text.slug(record.name)[:_LONGEST_TITLE],
        session="poly-" + text.slug(record.team or record.name)[:_LONGEST_TITLE],
        dir=launch.cwd if launcher.is_plain(launch.cwd) else "/",  # the script goes there anyway
        line=f"sh {script}",
        distro=os.environ.get("WSL_DISTRO_NAME", ""),
    )
    try:
        if terminal is ORCA:
            orca.open_terminal(record, launch.cwd, window.title, window.line, events)
        else:
            _start(terminal, window, launch.cwd, script)
    except BaseException:
        files.discard(script)
        raise

    if terminal is TMUX and not terminal.is_around_us():
        return f"tmux; see it with: tmux attach -t {window.session}"
    return terminal.name


def _start(terminal: Terminal, window: _Window, cwd: str, script: str) -> None:
    if terminal is WARP:
        _write_warp_tab_config(window)
    words = _tmux_words(window) if terminal is TMUX else terminal.words()

    argv = []
    for word in words:
        if word == "{cmd}":
            argv += window.line.split()
        else:
            argv += text.expand([word], window._asdict())

    if terminal.stays_running:
        result = _detach_until_open(argv, cwd, script)
    else:
        result = process.run(argv, cwd=cwd, own_session=True, timeout=60)
    if result.code:
        said = text.tail(result.err or result.text)
        raise PolyError(
            f"{terminal.name} did not open (exit code {result.code}){said}",
            "the set is ready; use --terminal inline to start the agent here",
        )


def _detach_until_open(argv: list[str], cwd: str, script: str) -> Completed:
    """The script deletes itself, which shows that the window is open.

    A terminal that has neither opened nor failed after a while is taken to be slow.
    """
    deadline = time.monotonic() + _OPENING_SECONDS
    with process.scratch_file() as errors:
        child = process.detach(argv, cwd, errors)
        while os.path.exists(script) and time.monotonic() < deadline:
            if child.poll() is not None:
                errors.seek(0)
                said = errors.read().decode(errors="replace")
                return Completed(process.exit_code(child), b"", said)
            time.sleep(0.02)
    return Completed(0, b"", "")


def _tmux_words(window: _Window) -> tuple[str, ...]:
    """From outside tmux, the first window makes the session and later ones join it."""
    if TMUX.is_around_us():
        return TMUX.argv
    if process.run(["tmux", "has-session", "-t", f"={window.session}"]).code:
        return TMUX.argv_from_outside
    program, new_window, *rest = TMUX.argv
    return (program, new_window, "-t", "={session}:", *rest)


def _write_warp_tab_config(window: _Window) -> None:
    """Warp's links cannot carry a command, but they can name a file that does."""
    lines = [
        f'name = "{window.title}"',
        "[[panes]]",
        'id = "main"',
        'type = "terminal"',
        f"directory = {json.dumps(window.dir)}",
        f"commands = {json.dumps([window.line])}",
    ]
    path = os.path.expanduser(f"~/.warp/tab_configs/poly-{window.title}.toml")
    files.write(path, "\n".join(lines) + "\n")
