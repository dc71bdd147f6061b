"""Real terminals, given names and arguments that are hard to quote."""

import pytest

from support.agents import move_root
from support.world import AWKWARD, linux_only, need, script, until


@pytest.fixture
def awkward_set(world):
    move_root(world, "a #{b} $(c);x")
    world.pair()
    return world.home / "a #{b} $(c);x/it's;"


def assert_arrived(call, folder):
    assert call["argv"][0] == f"--add-dir={folder}/web"
    assert call["argv"][-4:] == ["-p", "a;", "--", f"{AWKWARD} "]
    assert call["cwd"] == str(folder / "api")
    assert call["env"]["MINE"] == AWKWARD


def test_tmux_for_real(world, awkward_set, screen):
    calls = world.recorder("claude")
    terminal = screen()
    inside = {
        "TMUX": terminal.tmux("display", "-p", "#{socket_path},#{pid},0").strip(),
        "CMUX_WORKSPACE_ID": "1",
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


def test_a_terminal_that_is_slow_to_fail_is_reported(world, folder):
    world.recorder("claude")
    script(world.bin / "slow", "sleep 0.7; echo no display >&2; exit 1")
    assert "no display" in world.poly("link", "f", "--terminal", "slow {cmd}", code=1).stderr
