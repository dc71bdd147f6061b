import os
import re
import sys
import tempfile
import tomllib

import pytest

from support.world import AWKWARD, linux_only, need, until, write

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


def plain(world, words):
    """The words, with spaces inside one shown as +."""
    line = " ".join(word.replace(" ", "+") for word in words).replace(
        str(world.root / "f/api"), "DIR"
    )
    return re.sub(r"/[\w/.-]*git-poly-\w+\.sh", "SCRIPT", line)


@linux_only
def test_the_command_line_of_each_terminal(world):
    world.pair()
    world.new("f")
    world.recorder("claude")
    world.env |= {"ZELLIJ": "0", "WSL_DISTRO_NAME": "Debian"}
    for name, expected in LINUX.items():
        calls = world.recorder(program := expected.split()[0])
        world.poly("link", "f", "--terminal", name, "--prompt", AWKWARD)
        assert plain(world, [program, *calls()[0]["argv"]]) == expected
    (pane,) = tomllib.loads((world.home / ".warp/tab_configs/poly-f.toml").read_text())["panes"]
    assert plain(world, [pane["directory"], *pane["commands"]]) == "DIR sh+SCRIPT"
    calls = world.recorder("wezterm")
    world.poly("link", "f", "--terminal", "auto", env={"ZELLIJ": "", "WEZTERM_PANE": "1"})
    assert plain(world, calls()[-1]["argv"]) == "cli spawn --cwd DIR -- sh SCRIPT"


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
        "import gitpolytree.terminals.table; sys.platform = real; import gitpolytree.__main__"
    )
    world.run(sys.executable, "-c", on_a_mac, "link", "f", "--terminal", name)
    *lines, command, folder = calls()[0]["argv"]
    assert plain(world, [command, folder]) == "sh+SCRIPT DIR"
    assert lines[:2] == ["-e", "on run argv"]
    assert any(verb in line for line in lines)
    assert "/" not in "".join(lines)


@pytest.fixture
def awkward_set(world):
    world.config("poly.root", "~/a #{b} $(c);x")
    world.pair()
    return world.home / "a #{b} $(c);x/it's;"


def assert_arrived(call, folder):
    assert call["argv"] == [f"--add-dir={folder}/web", "-p", "a;", "--", f"{AWKWARD} "]
    assert call["cwd"] == str(folder / "api")
    assert call["env"]["MINE"] == AWKWARD


def test_tmux_for_real(world, awkward_set, screen):
    calls = world.recorder("claude")
    terminal = screen()
    inside = {
        "TMUX": terminal.tmux("display", "-p", "#{socket_path},#{pid},0").strip(),
        "KITTY_WINDOW_ID": "1",
        "MINE": AWKWARD,
    }
    world.poly(
        "new", "it's;", "--terminal", "auto", "--prompt", AWKWARD, "--", "-p", "a;", env=inside
    )
    assert_arrived(until(calls)[0], awkward_set)
    assert "it-s" in terminal.tmux("list-windows", "-t", "t")
    terminal.wait("You are in a shell")
    assert not list((world.base / "tmp").glob("git-poly-*.sh"))


@linux_only
def test_xterm_for_real(world, awkward_set):
    need("xterm")
    calls = world.recorder("claude")
    args = (
        "new",
        "it's;",
        "--terminal",
        "xterm",
        "--no-subshell",
        "--prompt",
        AWKWARD,
        "--",
        "-p",
        "a;",
    )
    assert "did not open" in world.poly(*args, code=1).stderr
    with world.start(need("Xvfb"), "-displayfd", "1", "-nolisten", "tcp") as server:
        try:
            world.poly(
                *args, env={"DISPLAY": f":{server.stdout.readline().strip()}", "MINE": AWKWARD}
            )
            assert_arrived(until(calls)[0], awkward_set)
        finally:
            server.terminate()


def test_a_missing_terminal_is_found_before_anything_is_made(world):
    api = world.repo("api")
    world.recorder("claude")
    assert "'cmux' is not installed" in world.poly("new", "f", "--terminal", "cmux", code=3).stderr
    world.assert_nothing_made(api)


def test_a_team(world):
    world.pair()
    calls = world.recorder("claude", "import time; time.sleep(60)")
    for name in ("one", "two"):
        world.new(name, "--team", "t", "--agent", "claude", "--prompt", f"task {name}")
    world.new("outsider")
    with tempfile.TemporaryDirectory(dir="/tmp") as sockets:
        world.env["TMUX_TMPDIR"] = sockets
        try:
            assert "tmux attach -t poly-t" in world.poly("link", "--team", "t").stderr
            until(lambda: len(calls()) == 2)
            assert sorted((call["cwd"].split("/")[-2], call["argv"][-1]) for call in calls()) == [
                ("one", "task one "),
                ("two", "task two "),
            ]
            assert (
                world.run("tmux", "list-windows", "-t", "poly-t", "-F", "#W").stdout == "one\ntwo\n"
            )
            assert world.poly("list", "--team", "t").stdout.count("team t, claude running") == 2
            assert world.poly("link", "--team", "t").stderr.count("already running") == 2
        finally:
            world.run("tmux", "kill-server", code=None)
    until(lambda: "running" not in world.poly("list").stdout)
    assert "task" not in world.poly("link", "one", "--print").stdout  # a task is given once
    write(world.root / "two/api/draft")
    assert (
        world.poly("rm", "--team", "t", "-y", code=5).stdout
        == "one  removed  clean\ntwo  kept     api: 1 untracked (draft)\n"
    )
    assert sorted(os.listdir(world.root)) == [".poly", "outsider", "two"]


ORCA = """
state = {state!r}
known = open(state).read().split() if os.path.exists(state) else []
verb, reply = sys.argv[1:3], {{"ok": True, "result": {{"runtime": {{"reachable": True}}}}}}
if verb == ["repo", "list"]:
    reply["result"] = {{"repos": [{{"path": path}} for path in known]}}
elif verb == ["repo", "add"] or (verb == ["terminal", "create"] and "scanned" not in known):
    print(sys.argv[4] if verb[0] == "repo" else "scanned", file=open(state, "a"))
    if verb[0] == "terminal":
        reply = {{"ok": False, "error": {{"code": "error", "message": "selector_not_found"}}}}
print(json.dumps(reply))
sys.exit(not reply["ok"])
"""


@linux_only
def test_orca(world, screen):
    api, _ = world.pair()
    world.recorder("claude")
    reader = world.recorder("orca")
    calls = world.recorder("orca-ide", ORCA.format(state=str(world.base / "orca")))
    assert (
        "Orca does not know"
        in world.poly("new", "f", "--terminal", "orca", "--issue", "7", code=5).stderr
    )
    terminal = screen()
    terminal.type("git poly link f")
    terminal.wait("Add these repos to Orca? [y/N]")
    terminal.type("y")
    terminal.wait("claude on f in orca")
    lines = [plain(world, call["argv"]) for call in calls()]
    assert f"repo add --path {api} --json" in lines
    assert not reader()
    assert (
        lines.count(
            "terminal create --worktree path:DIR --title f --command sh+SCRIPT --focus --json"
        )
        == 2
    )
    assert "worktree set --worktree path:DIR --issue 7 --json" in lines
