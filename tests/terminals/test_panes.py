"""An agent's state in its tmux window, and going to that window."""

import pytest

from support.world import script

AGENT = "git poly report waiting; read line"


@pytest.fixture
def terminal(world, screen):
    world.repo("api")
    world.new("f")
    script(world.bin / "claude", AGENT)
    return screen()


def status_line(terminal):
    return terminal.tmux("list-windows", "-t", "t", "-F", "#{E:window-status-format}")


def test_the_window_shows_the_state_until_the_agent_exits(terminal):
    terminal.tmux("rename-window", "-t", "t", "mine")
    terminal.type("git poly link f --no-subshell")
    terminal.until(lambda: "mine [waiting]" in status_line(terminal))
    terminal.keys("Enter")
    terminal.until(lambda: status_line(terminal) == "0:mine*\n")


def test_link_offers_to_go_to_the_running_agent(terminal):
    terminal.type("git poly link f --terminal tmux")
    terminal.until(lambda: "f [waiting]" in status_line(terminal))
    terminal.tmux("select-window", "-t", "t:0")
    terminal.type("git poly link f")
    assert "claude (waiting) is already running on f" in terminal.wait("Go to claude in tmux")
    terminal.type("y")
    terminal.until(lambda: "f [waiting]*" in status_line(terminal))
