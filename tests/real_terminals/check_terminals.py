"""The real terminals, opened by `git poly`. Run only through tests/real_terminals/run."""

import os
import shlex
import signal
import socket
import subprocess
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

import pytest

from support.agents import move_root
from support.world import AWKWARD, PROJECT, need, script, until, write

# How a user opens each one with a command, and the process that then holds its windows.
WINDOWS = {
    "kitty": ("kitty", "kitty"),
    "alacritty": ("alacritty -e", "alacritty"),
    "konsole": ("konsole -e", "konsole"),
    "xfce4-terminal": ("xfce4-terminal -x", "xfce4-terminal"),
    "gnome-terminal": ("gnome-terminal --", "gnome-terminal-"),
}
ALL = ["zellij", *WINDOWS]

# It notes what it was given, and then stays until its window is closed.
AGENT = """\
notes=$HOME/agents/$POLY_SET
mkdir -p "$notes"
printf '%s\\0' "$@" > "$notes/argv"
env -0 > "$notes/env"
pwd -P > "$notes/cwd"
tty > "$notes/tty"
echo $$ > "$notes/pid"
touch "$notes/ready"
read line"""


class Agent(NamedTuple):
    argv: list[str]
    env: dict[str, str]
    cwd: str
    tty: str
    pid: int


def started_agent(world, name):
    notes = world.home / "agents" / name
    until((notes / "ready").exists)
    argv, env = [(notes / file).read_text().split("\0")[:-1] for file in ("argv", "env")]
    cwd, tty, pid = [(notes / file).read_text().strip() for file in ("cwd", "tty", "pid")]
    return Agent(argv, dict(pair.split("=", 1) for pair in env), cwd, tty, int(pid))


def holder(agent):
    """The terminal whose process is the agent's nearest ancestor."""
    names = {process: name for name, (_, process) in WINDOWS.items()} | {"zellij": "zellij"}
    pid = agent.pid
    while pid > 1:
        status = Path(f"/proc/{pid}/status").read_text()
        fields = dict(line.split(":", 1) for line in status.splitlines())
        if name := names.get(fields["Name"].strip()):
            return name
        pid = int(fields["PPid"])
    return None


def end_processes_of(world):
    """Terminals detach themselves, but all that a check started has that check's HOME."""
    for environ in Path("/proc").glob("[0-9]*/environ"):
        with suppress(OSError):
            if f"HOME={world.home}".encode() in environ.read_bytes().split(b"\0"):
                os.kill(int(environ.parent.name), signal.SIGKILL)


@pytest.fixture(autouse=True)
def desktop(world, tmp_path_factory):
    """A display, a session bus, an agent, and two repos whose sets have a space in their path."""
    assert [name for _, name in socket.if_nameindex() if name.startswith(("e", "w"))] == [], (
        "use tests/real_terminals/run"
    )
    move_root(world, "my sets")
    world.pair()
    script(world.bin / "claude", AGENT)
    (world.bin / "zellij").symlink_to(PROJECT / ".cache/zellij/bin/zellij")
    write(
        world.home / ".config/zellij/config.kdl",
        "show_startup_tips false\nshow_release_notes false\n",
    )
    runtime = tmp_path_factory.mktemp("xdg")
    world.env |= {"XDG_RUNTIME_DIR": str(runtime), "SHELL": "/bin/sh", "NO_AT_BRIDGE": "1"}

    quiet = {"stderr": subprocess.DEVNULL}
    with world.start(need("Xvfb"), "-displayfd", "1", "-noreset", **quiet) as display:
        world.env["DISPLAY"] = f":{display.stdout.readline().strip()}"
        options = ("--session", "--print-address", f"--address=unix:dir={runtime}")
        with world.start(need("dbus-daemon"), *options, **quiet) as bus:
            world.env["DBUS_SESSION_BUS_ADDRESS"] = bus.stdout.readline().strip()
            yield
            display.terminate()
            display.wait()
            end_processes_of(world)


@pytest.fixture
def poly_inside(world, screen):
    """Runs `git poly` in a window of that terminal, and returns when the command has."""

    def run(terminal, *args, env=None):
        said, code = world.base / "said", world.base / "code"
        typed = script(
            world.base / "typed",
            # Alacritty sets HOME to the account's real one.
            f"export HOME={world.home} MINE={shlex.quote(AWKWARD)}\n"
            f"env > {world.base}/env\n"
            f"git poly {shlex.join(args)} > {said} 2>&1\n"
            f"echo $? > {code}\nread line",
        )
        if terminal == "zellij":  # it runs in tmux, so `auto` has two to choose from
            screen(f"zellij options --default-shell {typed}", env=env)
        else:
            quiet = {"stdout": subprocess.DEVNULL, "stderr": subprocess.DEVNULL}
            world.start(*WINDOWS[terminal][0].split(), typed, env=env, **quiet)
        assert until(lambda: code.exists() and code.read_text()) == "0\n", said.read_text()

    return run


def link(terminal):
    return ("link", "f", "--host", "web", "--terminal", terminal, "--prompt", AWKWARD)


def assert_arrived(world, terminal):
    """The agent is still there, so the command did not wait for it."""
    agent = started_agent(world, "f")
    assert holder(agent) == terminal
    assert agent.cwd == str(world.home / "my sets/f/web")
    assert agent.argv[-1].strip() == AWKWARD
    assert agent.env["MINE"] == AWKWARD
    assert agent.env["POLY_SET"] == "f"
    assert not list((world.base / "tmp").glob("git-poly-*.sh"))
    return agent


@pytest.mark.parametrize("terminal", WINDOWS)
def test_by_name_from_outside(world, terminal):
    world.new("f")
    world.poly(*link(terminal), env={"MINE": AWKWARD})
    assert_arrived(world, terminal)


@pytest.mark.parametrize("terminal", ALL)
def test_by_name_from_inside(world, poly_inside, terminal):
    world.new("f")
    poly_inside(terminal, *link(terminal))
    assert_arrived(world, terminal)


@pytest.mark.parametrize("terminal", ALL)
def test_auto_from_inside(world, poly_inside, terminal):
    world.new("f")
    poly_inside(terminal, *link("auto"))
    assert_arrived(world, terminal)


@pytest.mark.parametrize("terminal", ALL)
def test_a_team_gets_one_window_each(world, poly_inside, terminal):
    for name in "abc":
        world.new(name, "--team", "t")
    poly_inside(terminal, "link", "--team", "t")
    agents = [started_agent(world, name) for name in "abc"]
    assert [holder(agent) for agent in agents] == [terminal] * 3
    assert len({agent.tty for agent in agents}) == 3
    if terminal != "zellij":  # it has panes
        until(lambda: count_windows(world) == 4)


def count_windows(world):
    """Toolkits also make windows that they never show."""
    listed = world.run("xwininfo", "-root", "-children").stdout.splitlines()
    ids = [line.split()[0] for line in listed if line.strip().startswith("0x")]
    return sum("IsViewable" in world.run("xwininfo", "-id", id, code=None).stdout for id in ids)


@pytest.mark.parametrize("terminal", WINDOWS)
def test_without_a_display_it_says_that_nothing_opened(world, terminal):
    world.new("f")
    del world.env["DISPLAY"]
    assert f"{terminal} did not open" in world.poly(*link(terminal), code=1).stderr


def test_auto_is_not_misled_by_the_terminal_that_started_this_one(world, poly_inside):
    world.new("f")
    poly_inside("konsole", *link("auto"), env={"KITTY_WINDOW_ID": "1"})
    assert_arrived(world, "konsole")


def test_the_agent_gets_the_socket_of_its_own_window(world, poly_inside):
    world.new("f")
    poly_inside("alacritty", *link("auto"))
    socket_path = started_agent(world, "f").env["ALACRITTY_SOCKET"]
    assert socket_path not in (world.base / "env").read_text()


def test_a_big_team_fits_in_zellij(world, poly_inside):
    names = [f"s{number}" for number in range(10)]
    for name in names:
        world.new(name, "--team", "t")
    poly_inside("zellij", "link", "--team", "t")
    assert len({started_agent(world, name).tty for name in names}) == len(names)


def test_link_goes_to_the_agents_pane_in_zellij(world, screen):
    world.new("f")
    terminal = screen("zellij", size=(200, 50))
    terminal.wait("Pane #1")
    terminal.type("git poly link f --terminal zellij")
    agent = started_agent(world, "f")
    action = ("zellij", "--session", agent.env["ZELLIJ_SESSION_NAME"], "action")
    world.run(*action, "focus-next-pane")
    terminal.type("git poly link f")
    terminal.wait("Go to claude in zellij")
    terminal.type("y")
    pane = f"terminal_{agent.env['ZELLIJ_PANE_ID']}"
    terminal.until(lambda: pane in world.run(*action, "list-clients").stdout)


def test_a_window_opened_from_zellij_is_not_taken_for_its_pane(world, poly_inside):
    world.new("f")
    poly_inside("zellij", *link("alacritty"))
    assert "ZELLIJ_PANE_ID" not in assert_arrived(world, "alacritty").env
