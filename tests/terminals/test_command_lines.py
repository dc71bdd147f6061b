"""What each terminal is asked to do. The terminals are stand-ins."""

import sys
import tomllib

import pytest

from support.terminals import plain
from support.world import AWKWARD, linux_only, script, until

LINUX = {
    "zellij": "zellij run --cwd DIR --name f -- sh SCRIPT",
    "cmux": "cmux new-workspace --name f --cwd DIR --command sh+SCRIPT --focus true",
    "kitty": "kitty --directory DIR sh SCRIPT",
    "WezTerm": "wezterm start --cwd DIR -- sh SCRIPT",
    "ghostty": "ghostty +new-window --working-directory=DIR -e sh SCRIPT",
    "alacritty": "alacritty --working-directory DIR -e sh SCRIPT",
    "foot": "foot --working-directory=DIR sh SCRIPT",
    "GNOME Terminal": "gnome-terminal --working-directory=DIR -- sh SCRIPT",
    "konsole": "konsole --workdir DIR -e sh SCRIPT",
    "xfce": "xfce4-terminal --working-directory=DIR -x sh SCRIPT",
    "warp": "xdg-open warp://tab_config/poly-f",
    "windows-terminal": "cmd.exe /c wt.exe -w 0 new-tab wsl.exe -d Debian --cd DIR -e sh SCRIPT",
    "mine -t {title} '{cmd}; read' {cmd}": "mine -t f sh+SCRIPT;+read sh SCRIPT",
}


@pytest.fixture
def ready(world, folder):
    """A set and an agent, with the variables that zellij and Windows Terminal need."""
    world.recorder("claude")
    world.env |= {"ZELLIJ": "0", "WSL_DISTRO_NAME": "Debian"}


@linux_only
def test_the_command_line_of_each_terminal(world, ready):
    for name, expected in LINUX.items():
        program = expected.split()[0]
        calls = world.recorder(program)
        world.poly("link", "f", "--terminal", name, "--prompt", AWKWARD)
        assert plain(world, [program, *calls()[0]["argv"]]) == expected


@linux_only
def test_warp_gets_its_command_from_a_tab_config(world, ready):
    world.recorder("xdg-open")
    world.poly("link", "f", "--terminal", "warp", "--prompt", AWKWARD)
    (pane,) = tomllib.loads((world.home / ".warp/tab_configs/poly-f.toml").read_text())["panes"]
    assert plain(world, [pane["directory"], *pane["commands"]]) == "DIR sh+SCRIPT"


@linux_only
def test_auto_opens_a_tab_of_the_terminal_that_it_runs_in(world, ready):
    calls = world.recorder("wezterm")
    world.poly("link", "f", "--terminal", "auto", env={"ZELLIJ": "", "WEZTERM_PANE": "1"})
    assert plain(world, calls()[-1]["argv"]) == "cli spawn --cwd DIR -- sh SCRIPT"


def link_below(world, parent, env):
    """Run `link --terminal auto` as the child of a process with that name."""
    holder = script(world.base / "parents" / parent, '"$@"; exit')
    world.run(holder, "git", "poly", "link", "f", "--terminal", "auto", env={"ZELLIJ": ""} | env)


@linux_only
def test_auto_knows_xfce_by_its_process(world, ready):
    calls = world.recorder("xfce4-terminal")
    link_below(world, "xfce4-terminal", {"VTE_VERSION": "7006"})
    assert until(calls)


@linux_only
def test_auto_takes_the_inner_of_two_terminals(world, ready):
    world.recorder("kitty")
    calls = world.recorder("konsole")
    link_below(world, "konsole", {"KITTY_WINDOW_ID": "1", "KONSOLE_VERSION": "221203"})
    assert until(calls)


@pytest.mark.parametrize(("command", "pane"), [("env", None), ("env TMUX_PANE=%2", "%2")])
def test_a_new_window_does_not_inherit_our_pane(world, folder, command, pane):
    calls = world.recorder("claude")
    in_tmux = {"TMUX": f"{world.base}/socket,1,0", "TMUX_PANE": "%1"}
    world.poly("link", "f", "--terminal", f"{command} {{cmd}}", env=in_tmux)
    assert until(calls)[0]["env"].get("TMUX_PANE") == pane


@pytest.mark.parametrize(
    ("name", "verb"),
    [
        ("iterm2", "write text (item 1 of argv)"),
        ("terminal.app", "do script (item 1 of argv)"),
        ("ghostty", "set command of settings to item 1 of argv"),
    ],
)
def test_applescript_gets_its_values_as_arguments(world, name, verb):
    world.pair()
    world.new("f")
    world.recorder("claude")
    calls = world.recorder("osascript")
    on_a_mac = (
        "import sys; real = sys.platform; sys.platform = 'darwin'; "
        "import gitpolytree.terminals.registry; sys.platform = real; import gitpolytree.__main__"
    )
    world.run(sys.executable, "-c", on_a_mac, "link", "f", "--terminal", name)
    *lines, command, folder = calls()[0]["argv"]
    assert plain(world, [command, folder]) == "sh+SCRIPT DIR"
    assert lines[:2] == ["-e", "on run argv"]
    assert any(verb in line for line in lines)
    assert "/" not in "".join(lines)


@pytest.mark.parametrize("home", ["~", "$HOME", "${HOME}"])
def test_the_home_folder_expands_in_the_users_own_command(world, ready, home):
    calls = world.recorder("mine")
    (world.bin / "mine").rename(world.home / "mine")
    world.poly("link", "f", "--terminal", f"{home}/mine --config {home}/rc {{cmd}}")
    assert until(calls)[0]["argv"][:2] == ["--config", f"{world.home}/rc"]
