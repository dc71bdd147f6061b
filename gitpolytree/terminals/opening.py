"""Starting a launch in another terminal, by way of a short launcher script."""

import json
import os
import re
import shlex
import tempfile

from gitpolytree import files, process, text
from gitpolytree.errors import PolyError
from gitpolytree.events import Events
from gitpolytree.model import Launch, Record
from gitpolytree.terminals import orca
from gitpolytree.terminals.table import TERMINALS, Terminal

_PLAIN_PATH = re.compile(r"[A-Za-z0-9_./-]+")
# These describe the window or shell that we are in, not the new one.
_OF_THIS_WINDOW = (
    *(mark.partition("=")[0] for terminal in TERMINALS for mark in terminal.marks),
    *("COLORTERM", "COLUMNS", "LINES", "PWD", "OLDPWD", "SHLVL", "WINDOWID", "GPG_TTY", "_"),
    *(
        "POLY_SUBSHELL",
        "POLY_CD_FILE",
        "CLAUDECODE",
        "BASHOPTS",
        "SHELLOPTS",
        "UID",
        "EUID",
        "PPID",
    ),
)
_WINDOW_PREFIXES = (
    "TERM",
    "TMUX",
    "ZELLIJ",
    "KITTY_",
    "WEZTERM_",
    "CMUX_",
    "ITERM_",
    "KONSOLE_",
    "ORCA_",
)


def _write_launcher(launch: Launch) -> str:
    """Terminals drop the environment and mangle arguments, so the script carries both."""
    parent = tempfile.gettempdir()
    descriptor, path = tempfile.mkstemp(
        ".sh", "git-poly-", parent if _PLAIN_PATH.fullmatch(parent) else "/tmp"
    )
    env = process.environment(launch.env)
    names = [n for n in env if n.isidentifier() and n.isascii() and n not in _OF_THIS_WINDOW]
    lines = ['rm -f -- "$0"', "unset POLY_SUBSHELL POLY_CD_FILE"]
    lines += [
        f"export {n}={shlex.quote(env[n])}" for n in names if not n.startswith(_WINDOW_PREFIXES)
    ]
    lines += [f"cd {shlex.quote(launch.cwd)} || exit", f"exec {shlex.join(launch.argv)}"]
    with open(descriptor, "wb") as file:
        file.write(os.fsencode("\n".join(lines) + "\n"))
    return path


def _tmux_session(name: str) -> bool:
    return process.run(["tmux", "has-session", "-t", f"={name}"]).code == 0


def open_in(
    terminal: Terminal, record: Record, launch: Launch, events: Events, session: str
) -> str:
    """Returns where it went, in words. `session` groups windows, in terminals that can."""
    script = _write_launcher(launch)
    values = {
        "title": text.slug(record.name)[:40],
        "session": f"poly-{text.slug(session)[:40]}",
        "dir": launch.cwd if _PLAIN_PATH.fullmatch(launch.cwd) else "/",  # the script goes there
        "line": f"sh {script}",
        "distro": os.environ.get("WSL_DISTRO_NAME", ""),
    }
    try:
        if terminal.name == "orca":
            orca.open_terminal(
                terminal.argv[0], record, launch.cwd, values["title"], values["line"], events
            )
        else:
            _start(terminal, values, launch.cwd)
    except BaseException:
        files.discard(script)
        raise
    if terminal.name == "tmux" and not terminal.is_around_us():
        return f"tmux; see it with: tmux attach -t {values['session']}"
    return terminal.name


def _start(terminal: Terminal, values: dict[str, str], cwd: str) -> None:
    words = terminal.words()
    if terminal.name == "tmux" and not terminal.is_around_us() and _tmux_session(values["session"]):
        words = (*terminal.argv[:2], "-t", "={session}:", *terminal.argv[2:])
    if terminal.name == "warp":  # its links cannot carry a command, but a tab's config can
        pane = {
            "id": "main",
            "type": "terminal",
            "directory": values["dir"],
            "commands": [values["line"]],
        }
        values = values | {"session": f"poly-{values['title']}"}
        lines = [
            f'name = "{values["title"]}"',
            "[[panes]]",
            *(f"{k} = {json.dumps(v)}" for k, v in pane.items()),
        ]
        files.write(
            os.path.expanduser(f"~/.warp/tab_configs/{values['session']}.toml"),
            "\n".join(lines) + "\n",
        )
    argv = []
    for word in words:
        argv += values["line"].split() if word == "{cmd}" else text.expand([word], values)
    if terminal.stays:
        result = process.early_result(argv, cwd)
    else:
        result = process.run(argv, cwd=cwd, session=True, timeout=60)
    if result.code:
        message = (
            f"{terminal.name} did not open (exit code "
            f"{result.code}){text.tail(result.err or result.text)}"
        )
        raise PolyError(message, "the set is ready; use --terminal inline to start the agent here")
