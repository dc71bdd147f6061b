"""The terminals there are. Each is handed only a title, a folder and a short command.

In a terminal's words, {title}, {dir} and {session} expand. {cmd} stands for the command's own
words, and {line} for the command as one piece of text.
"""

import os
import shutil
import sys
from typing import NamedTuple

from gitpolytree import spelling
from gitpolytree.config import command_words
from gitpolytree.errors import NotFoundError, UsageError
from gitpolytree.terminals import nesting

INLINE = "inline"
AUTO = "auto"

_ON_MAC = sys.platform == "darwin"


class Terminal(NamedTuple):
    name: str
    argv: tuple[str, ...]
    marks: tuple[str, ...] = ()  # VARIABLE or VARIABLE=value, set in its own windows
    shares_marks: bool = False  # other terminals set them too
    argv_from_outside: tuple[str, ...] = ()  # if it differs when we are not in this terminal
    only_from_inside: bool = False
    stays_running: bool = False  # its program lasts as long as the window

    def is_around_us(self) -> bool:
        for mark in self.marks:
            name, _, wanted = mark.partition("=")
            value = os.environ.get(name)
            if value and wanted in ("", value):
                return not self.shares_marks or nesting.innermost([self.name]) is not None
        return False

    def words(self) -> tuple[str, ...]:
        if self.argv_from_outside and not self.is_around_us():
            return self.argv_from_outside
        return self.argv


def _words(line: str) -> tuple[str, ...]:
    return tuple(line.split())


def _applescript(app: str, *commands: str) -> tuple[str, ...]:
    """Values reach the script as arguments, never as part of its text."""
    words = ["osascript"]
    opening = ("on run argv", f'tell application "{app}"', "activate")
    for line in (*opening, *commands, "end tell", "end run"):
        words += ["-e", line]
    return (*words, "{line}", "{dir}")


_GHOSTTY_ON_LINUX = _words("ghostty +new-window --working-directory={dir} -e {cmd}")
_GHOSTTY_ON_MAC = _applescript(
    "Ghostty",
    "set settings to new surface configuration",
    "set initial working directory of settings to item 2 of argv",
    "set command of settings to item 1 of argv",
    "new window with configuration settings",
)

# These three take more than a command line. See opening.py.
TMUX = Terminal(
    "tmux",
    _words("tmux new-window -n {title} -c {dir} -- {cmd}"),
    marks=("TMUX",),
    argv_from_outside=_words("tmux new-session -d -s {session} -n {title} -c {dir} -- {cmd}"),
)
ORCA = Terminal(
    "orca",
    ("orca" if _ON_MAC else "orca-ide",),  # on Linux, `orca` is a screen reader
    marks=("TERM_PROGRAM=Orca",),
)
WARP = Terminal(
    "warp",
    ("open" if _ON_MAC else "xdg-open", "warp://tab_config/poly-{title}"),
    marks=("TERM_PROGRAM=WarpTerminal",),
)

# If `auto` cannot tell which is innermost, it takes the first that we are in. So multiplexers
# come before the windows that hold them.
TERMINALS = (
    TMUX,
    Terminal(
        "zellij",
        _words("zellij run --cwd {dir} --name {title} -- {cmd}"),
        marks=("ZELLIJ",),
        only_from_inside=True,
    ),
    Terminal(
        "cmux",
        _words("cmux new-workspace --name {title} --cwd {dir} --command {line} --focus true"),
        marks=("CMUX_WORKSPACE_ID",),
    ),
    ORCA,
    Terminal(
        "kitty",
        _words("kitty --directory {dir} {cmd}"),
        marks=("KITTY_WINDOW_ID",),
        stays_running=True,
    ),
    Terminal(
        "wezterm",
        _words("wezterm cli spawn --cwd {dir} -- {cmd}"),
        marks=("WEZTERM_PANE",),
        argv_from_outside=_words("wezterm start --cwd {dir} -- {cmd}"),
        stays_running=True,
    ),
    Terminal(
        "ghostty",
        _GHOSTTY_ON_MAC if _ON_MAC else _GHOSTTY_ON_LINUX,
        marks=("TERM_PROGRAM=ghostty",),
    ),
    Terminal(
        "alacritty",
        _words("alacritty --working-directory {dir} -e {cmd}"),
        marks=("ALACRITTY_WINDOW_ID",),
        stays_running=True,
    ),
    Terminal(
        "foot",
        _words("foot --working-directory={dir} {cmd}"),
        marks=("TERM=foot", "TERM=foot-extra"),
        stays_running=True,
    ),
    Terminal(
        "gnome-terminal",
        _words("gnome-terminal --working-directory={dir} -- {cmd}"),
        marks=("GNOME_TERMINAL_SCREEN",),
    ),
    Terminal(
        "konsole",
        _words("konsole --workdir {dir} -e {cmd}"),
        marks=("KONSOLE_VERSION",),
        stays_running=True,
    ),
    Terminal(
        "xfce4-terminal",
        _words("xfce4-terminal --working-directory={dir} -x {cmd}"),
        marks=("VTE_VERSION",),
        shares_marks=True,
        stays_running=True,
    ),
    Terminal("xterm", _words("xterm -e {cmd}"), marks=("XTERM_VERSION",), stays_running=True),
    Terminal(
        "iterm2",
        _applescript(
            "iTerm",
            "set opened to (create window with default profile)",
            "tell current session of opened to write text (item 1 of argv)",
        ),
        marks=("TERM_PROGRAM=iTerm.app",),
    ),
    Terminal(
        "terminal.app",
        _applescript("Terminal", "do script (item 1 of argv)"),
        marks=("TERM_PROGRAM=Apple_Terminal",),
    ),
    WARP,
    Terminal(
        "windows-terminal",
        _words("cmd.exe /c wt.exe -w 0 new-tab wsl.exe -d {distro} --cd {dir} -e {cmd}"),
        marks=("WT_SESSION",),
    ),
)
_BY_NAME = {terminal.name: terminal for terminal in TERMINALS}
_ALIASES = {
    "gnome": "gnome-terminal",
    "xfce": "xfce4-terminal",
    "iterm": "iterm2",
    "terminal": "terminal.app",
    "wt": "windows-terminal",
}
NAMES = (INLINE, AUTO, *_BY_NAME)


def lookup(choice: str) -> Terminal | None:
    """None is `inline`, which `auto` also comes to outside any terminal that we know."""
    if "{cmd}" in choice:
        return _from_command(choice)
    name = choice.lower().replace(" ", "-")
    if name == INLINE:
        return None
    if name == AUTO:
        return around_us()
    if terminal := _BY_NAME.get(_ALIASES.get(name, name)):
        return terminal
    otherwise = f"choose one of {', '.join(NAMES)}, or a command with {{cmd}}"
    raise UsageError(f"no terminal named '{choice}'", spelling.suggest(name, NAMES, otherwise))


def around_us() -> Terminal | None:
    names = [each.name for each in TERMINALS if each.is_around_us() and shutil.which(each.argv[0])]
    if not names:
        return None
    return _BY_NAME[nesting.innermost(names) or names[0]]


def _from_command(line: str) -> Terminal:
    """The user's own terminal. Within a longer word, their {cmd} can only be text."""
    argv = []
    for word in command_words.split(line, "the terminal command"):
        argv.append(word if word == "{cmd}" else word.replace("{cmd}", "{line}"))
    return Terminal(os.path.basename(argv[0]), tuple(argv), stays_running=True)


def require(terminal: Terminal) -> None:
    """Raise unless it can be opened from here."""
    if terminal.only_from_inside and not terminal.is_around_us():
        message = f"{terminal.name} can only open a pane from inside {terminal.name}"
        raise UsageError(message, "start it first, or use --terminal inline")
    program = terminal.words()[0]
    if not shutil.which(program):
        message = f"the terminal's program '{program}' is not installed"
        raise NotFoundError(message, "install it, or use --terminal inline")
