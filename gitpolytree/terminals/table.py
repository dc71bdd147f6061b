"""The terminals there are. Each is handed only a title, a folder and a short command."""

import os
import shlex
import sys
from typing import NamedTuple

from gitpolytree import process
from gitpolytree.errors import NotFoundError, UsageError, suggest


class Terminal(NamedTuple):
    name: str
    argv: tuple[str, ...]  # {cmd} is the command's words; within a word, the command as text
    marks: tuple[str, ...] = ()  # VARIABLE or VARIABLE=value, set in its own windows
    outside: tuple[str, ...] | None = None  # when we are not in it; empty if that cannot work
    stays: bool = False  # the program lasts as long as its window

    def is_around_us(self) -> bool:
        pairs = (mark.partition("=") for mark in self.marks)
        return any(
            os.environ.get(name) == value if value else os.environ.get(name)
            for name, _, value in pairs
        )

    def words(self) -> tuple[str, ...]:
        return self.argv if self.outside is None or self.is_around_us() else self.outside


def _words(line: str) -> tuple[str, ...]:
    return tuple(line.split())


def _applescript(app: str, *lines: str) -> tuple[str, ...]:
    """Values reach the script as arguments, never as part of its text."""
    script = ("on run argv", f'tell application "{app}"', "activate", *lines, "end tell", "end run")
    return ("osascript", *(word for line in script for word in ("-e", line)), "{line}", "{dir}")


_GHOSTTY_ON_MAC = _applescript(
    "Ghostty",
    "set settings to new surface configuration",
    "set initial working directory of settings to item 2 of argv",
    "set command of settings to item 1 of argv",
    "new window with configuration settings",
)
_ITERM = _applescript(
    "iTerm",
    "set opened to (create window with default profile)",
    "tell current session of opened to write text (item 1 of argv)",
)
_MAC = sys.platform == "darwin"

# `auto` takes the first that we are in, so multiplexers come before the windows that hold them.
TERMINALS = (
    Terminal(
        "tmux",
        _words("tmux new-window -n {title} -c {dir} -- {cmd}"),
        ("TMUX",),
        _words("tmux new-session -d -s {session} -n {title} -c {dir} -- {cmd}"),
    ),
    Terminal("zellij", _words("zellij run --cwd {dir} --name {title} -- {cmd}"), ("ZELLIJ",), ()),
    Terminal(
        "cmux",
        _words("cmux new-workspace --name {title} --cwd {dir} --command {line} --focus true"),
        ("CMUX_WORKSPACE_ID",),
    ),
    Terminal(
        "orca", ("orca" if _MAC else "orca-ide",), ("TERM_PROGRAM=Orca",)
    ),  # Linux's `orca` is a screen reader
    Terminal("kitty", _words("kitty --directory {dir} {cmd}"), ("KITTY_WINDOW_ID",), stays=True),
    Terminal(
        "wezterm",
        _words("wezterm cli spawn --cwd {dir} -- {cmd}"),
        ("WEZTERM_PANE",),
        _words("wezterm start --cwd {dir} -- {cmd}"),
        True,
    ),
    Terminal(
        "ghostty",
        _GHOSTTY_ON_MAC
        if _MAC
        else _words("ghostty +new-window --working-directory={dir} -e {cmd}"),
        ("TERM_PROGRAM=ghostty",),
    ),
    Terminal(
        "alacritty",
        _words("alacritty --working-directory {dir} -e {cmd}"),
        ("ALACRITTY_WINDOW_ID",),
        stays=True,
    ),
    Terminal(
        "foot",
        _words("foot --working-directory={dir} {cmd}"),
        ("TERM=foot", "TERM=foot-extra"),
        stays=True,
    ),
    Terminal(
        "gnome-terminal",
        _words("gnome-terminal --working-directory={dir} -- {cmd}"),
        ("GNOME_TERMINAL_SCREEN",),
    ),
    Terminal(
        "konsole", _words("konsole --workdir {dir} -e {cmd}"), ("KONSOLE_VERSION",), stays=True
    ),
    Terminal(
        "xfce4-terminal", _words("xfce4-terminal --working-directory={dir} -x {cmd}"), stays=True
    ),
    Terminal("xterm", _words("xterm -e {cmd}"), ("XTERM_VERSION",), stays=True),
    Terminal("iterm2", _ITERM, ("TERM_PROGRAM=iTerm.app",)),
    Terminal(
        "terminal.app",
        _applescript("Terminal", "do script (item 1 of argv)"),
        ("TERM_PROGRAM=Apple_Terminal",),
    ),
    Terminal(
        "warp",
        ("open" if _MAC else "xdg-open", "warp://tab_config/{session}"),
        ("TERM_PROGRAM=WarpTerminal",),
    ),
    Terminal(
        "windows-terminal",
        _words("cmd.exe /c wt.exe -w 0 new-tab wsl.exe -d {distro} --cd {dir} -e {cmd}"),
        ("WT_SESSION",),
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
NAMES = ("inline", "auto", *_BY_NAME)


def lookup(choice: str) -> Terminal | None:
    """None is `inline`, which `auto` also comes to outside any terminal that we know."""
    if "{cmd}" in choice:
        try:
            words = [
                word if word == "{cmd}" else word.replace("{cmd}", "{line}")
                for word in shlex.split(choice)
            ]
        except ValueError as error:
            raise UsageError(
                f"the terminal command cannot be read: {error}", "mend its quotes"
            ) from None
        return Terminal(
            os.path.basename(words[0]), (os.path.expanduser(words[0]), *words[1:]), stays=True
        )
    name = choice.lower().replace(" ", "-")
    if name == "auto":
        return next((t for t in TERMINALS if t.is_around_us() and process.which(t.argv[0])), None)
    if name != "inline" and _ALIASES.get(name, name) not in _BY_NAME:
        hint = suggest(name, NAMES, f"choose one of {', '.join(NAMES)}, or a command with {{cmd}}")
        raise UsageError(f"no terminal named '{choice}'", hint)
    return _BY_NAME.get(_ALIASES.get(name, name))


def require(terminal: Terminal) -> None:
    if not terminal.words():
        raise UsageError(
            f"{terminal.name} can only open a pane from inside {terminal.name}",
            "start it first, or use --terminal inline",
        )
    if not process.which(program := terminal.words()[0]):
        raise NotFoundError(
            f"the terminal's program '{program}' is not installed",
            "install it, or use --terminal inline",
        )
