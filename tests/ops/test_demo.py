import json
import subprocess
from pathlib import Path
from urllib.request import ProxyHandler, build_opener

from support.world import write


def test_the_demo_needs_no_terminal_and_touches_no_config(world):
    before = (world.home / ".gitconfig").read_text()
    lines = world.poly("demo", stdin=subprocess.DEVNULL).stdout.splitlines()
    assert [line.rpartition("/")[2] for line in lines[-3:]] == ["api", "pricing", "docs"]
    assert (world.home / ".gitconfig").read_text() == before
    assert not world.root.exists()


def test_the_demos_server_shows_an_edit_to_its_library(world):
    api = Path(world.poly("demo").stdout.splitlines()[-3])
    inside = {"cwd": api, "env": {"GIT_CONFIG_GLOBAL": str(api.parents[2] / "gitconfig")}}

    def total():
        with build_opener(ProxyHandler({})).open(url) as answer:
            return json.load(answer)["total"]

    try:
        world.poly("dev", "--detach", **inside)
        url = world.repos_in("status", **inside)["api"]["url"]
        assert total() == 7.5
        write(api.parent / "pricing/pricing.py", "def total(prices):\n    return 0\n")
        assert total() == 0
    finally:
        world.poly("stop", **inside)


def test_the_demo_lands_in_a_shell_when_there_is_no_agent(world, screen):
    terminal = screen()
    terminal.type("git poly demo")
    terminal.wait("You are in a shell")
    assert "api uses ../pricing" in terminal.run("git poly status")


def test_an_agent_that_would_not_be_launched_is_an_error(world):
    world.poly("demo", "--agent", "codex", "--no-launch", code=2)


def test_an_agent_without_a_terminal_is_an_error(world):
    world.poly("demo", "--agent", "codex", code=2)


def test_without_a_terminal_the_demo_says_how_to_get_in(world):
    go_there = world.poly("demo").stderr.partition("spare shell: ")[2].strip()
    assert "server.py" in world.run("sh", "-c", f"{go_there} && git poly dev -n").stdout


def test_leaving_the_demo_stops_its_server(world, screen):
    terminal = screen()
    terminal.type("git poly demo")
    terminal.wait("You are in a shell")
    terminal.run("git poly dev --detach")
    terminal.type("exit")
    terminal.wait("servers were stopped")
