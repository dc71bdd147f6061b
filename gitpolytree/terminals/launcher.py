"""The script that a new terminal runs.

Terminals drop the environment and mangle arguments, so the script carries both.
"""

import os
import re
import shlex
import tempfile

from gitpolytree import process
from gitpolytree.process import Launch
from gitpolytree.terminals.registry import TERMINALS, Terminal

_PLAIN_PATH = re.compile(r"[A-Za-z0-9_./-]+")

# These variables describe the window or the shell that we are in, and not the new one.
_OUR_SHELL_VARIABLES = ("POLY_SUBSHELL", "POLY_CD_FILE")
_LOCAL_VARIABLES = (
    *_OUR_SHELL_VARIABLES,
    "_",
    "BASHOPTS",
    "CLAUDECODE",
    "COLORTERM",
    "COLUMNS",
    "EUID",
    "GPG_TTY",
    "LINES",
    "OLDPWD",
    "PPID",
    "PWD",
    "SHELLOPTS",
    "SHLVL",
    "UID",
    "WINDOWID",
)
_LOCAL_PREFIXES = (
    "ALACRITTY_",
    "CMUX_",
    "GNOME_TERMINAL_",
    "ITERM_",
    "KITTY_",
    "KONSOLE_",
    "ORCA_",
    "TERM",
    "TMUX",
    "WEZTERM_",
    "ZELLIJ",
)
# For each multiplexer, the variables that together name a pane.
_PANE_VARIABLES = {
    "tmux": ("TMUX", "TMUX_PANE"),
    "zellij": ("ZELLIJ", "ZELLIJ_SESSION_NAME", "ZELLIJ_PANE_ID"),
}


def is_plain(path: str) -> bool:
    """Whether every terminal passes this path on as it is."""
    return bool(_PLAIN_PATH.fullmatch(path))


def write(launch: Launch, terminal: Terminal) -> str:
    """Returns the script's path, which is plain. Only the user can read it, and it runs once."""
    lines = ['rm -f -- "$0"', f"unset {' '.join(_OUR_SHELL_VARIABLES)}"]
    if terminal.name not in _PANE_VARIABLES:
        lines += _lines_to_forget_our_pane()
    for name, value in process.environment(launch.env).items():
        if name.isidentifier() and name.isascii() and not _is_local(name):
            lines.append(f"export {name}={shlex.quote(value)}")
    lines.append(f"cd {shlex.quote(launch.cwd)} || exit")
    lines.append(f"exec {shlex.join(launch.argv)}")

    folder = tempfile.gettempdir()
    descriptor, path = tempfile.mkstemp(".sh", "git-poly-", folder if is_plain(folder) else "/tmp")
    with open(descriptor, "wb") as file:
        file.write(os.fsencode("\n".join(lines) + "\n"))
    return path


def _lines_to_forget_our_pane() -> list[str]:
    """A window inherits our pane's variables, and its agent would be looked for in that pane.

    The user's own command may open another pane, so they go only if they are still ours.
    """
    lines = []
    for names in _PANE_VARIABLES.values():
        if names[0] in os.environ:
            ours = " ".join(os.environ.get(name, "") for name in names)
            theirs = " ".join(f"${name}" for name in names)
            lines.append(f'[ "{theirs}" != {shlex.quote(ours)} ] || unset {" ".join(names)}')
    return lines


def _is_local(name: str) -> bool:
    if name in _LOCAL_VARIABLES or name.startswith(_LOCAL_PREFIXES):
        return True
    for terminal in TERMINALS:
        if any(mark.partition("=")[0] == name for mark in terminal.marks):
            return True
    return False
