"""The tmux or zellij pane that an agent runs in: showing its state there, and going to it."""

import os
import re
import shutil

from gitpolytree import process
from gitpolytree.errors import PolyError
from gitpolytree.process import Completed
from gitpolytree.sets.running_agents import AgentState, Pane
from gitpolytree.terminals import nesting

_STATE_OPTION = "@poly-state"
_WINDOW_FORMATS = ("window-status-format", "window-status-current-format")
_WINDOW_NAME = re.compile(r"#W|#\{window_name\}")
# The state of each pane in the window that has one. So it goes when its pane does.
_STATES_OF_PANES = "#{P:#{?@poly-state, [#{@poly-state}],}}"
_PATIENCE_SECONDS = 2


def around_us() -> Pane | None:
    tmux, zellij = _tmux_pane(), _zellij_pane()
    if tmux and zellij and nesting.innermost(["tmux", "zellij"]) == "zellij":
        return zellij
    return tmux or zellij


def _tmux_pane() -> Pane | None:
    if os.environ.get("TMUX") and (pane := os.environ.get("TMUX_PANE")):
        socket = os.environ["TMUX"].rsplit(",", 2)[0]
        return Pane("tmux", socket, pane) if shutil.which("tmux") else None
    return None


def _zellij_pane() -> Pane | None:
    session, pane = os.environ.get("ZELLIJ_SESSION_NAME"), os.environ.get("ZELLIJ_PANE_ID")
    return Pane("zellij", session, pane) if session and pane else None


def shows_state(pane: Pane | None) -> bool:
    return pane is not None and pane.program == "tmux"


def make_room_for_state(pane: Pane | None) -> None:
    """Put the state after the window's name in the status line. The name stays the user's."""
    if not pane or not shows_state(pane):
        return
    for option in _WINDOW_FORMATS:
        shown = _ask(pane, "show-options", "-wAv", "-t", pane.id, option)
        if shown.code or _STATE_OPTION in shown.text:
            continue
        name = _WINDOW_NAME.search(shown.text)
        end = name.end() if name else len(shown.text)
        with_state = shown.text[:end] + _STATES_OF_PANES + shown.text[end:]
        _ask(pane, "set-option", "-w", "-t", pane.id, option, with_state)


def show_state(pane: Pane | None, state: AgentState | None) -> None:
    """None takes it away."""
    if not pane or not shows_state(pane):
        return
    setting = (_STATE_OPTION, state) if state else ("-u", _STATE_OPTION)
    _ask(pane, "set-option", "-p", "-t", pane.id, *setting)


def go_to(pane: Pane) -> None:
    """From outside its multiplexer this attaches, and returns when the user has detached."""
    here = around_us()
    is_inside = here is not None and (here.program, here.server) == (pane.program, pane.server)
    if pane.program == "tmux":
        arrived = _go_in_tmux(pane, is_inside=is_inside)
    elif is_inside:
        arrived = _go_in_zellij(pane)
    else:
        arrived = process.attach(["zellij", "attach", pane.server]) == 0
    if not arrived:
        hint = "look for it yourself, or end the agent with `git poly stop`"
        raise PolyError(f"{pane.program} did not go to the agent's window", hint)


def _go_in_tmux(pane: Pane, *, is_inside: bool) -> bool:
    for step in ("select-window", "select-pane"):
        if _ask(pane, step, "-t", pane.id).code:
            return False
    if is_inside:
        _ask(pane, "switch-client", "-t", pane.id)  # it fails only if nobody is looking
        return True
    argv = ["tmux", "-S", pane.server, "attach-session", "-t", pane.id]
    return process.attach(argv, env={"TMUX": None}) == 0


def _go_in_zellij(pane: Pane) -> bool:
    """Zellij 0.43 cannot be told a pane's id, so this steps through the tabs and their panes."""
    for _ in _ask(pane, "query-tab-names").lines:
        seen = set()
        while (focused := _focused_in_zellij(pane)) not in seen:
            if focused == f"terminal_{pane.id}":
                return True
            seen.add(focused)
            _ask(pane, "focus-next-pane")
        _ask(pane, "go-to-next-tab")
    return False


def _focused_in_zellij(pane: Pane) -> str:
    """Below its heading, each row has a client, its pane and the command there."""
    rows = [line.split() for line in _ask(pane, "list-clients").lines[1:]]
    return next((row[1] for row in rows if len(row) > 1), "")


def _ask(pane: Pane, *words: str) -> Completed:
    """A multiplexer that has gone or hangs counts as one that says no."""
    if pane.program == "tmux":
        argv = ["tmux", "-u", "-S", pane.server, *words]
    else:
        argv = ["zellij", "--session", pane.server, "action", *words]
    try:
        return process.run(argv, cwd="/", timeout=_PATIENCE_SECONDS)
    except (PolyError, OSError) as error:
        return Completed(1, b"", str(error))
