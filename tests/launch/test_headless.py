from pathlib import Path

import pytest

from support.agents import launched
from support.world import script, until


@pytest.fixture
def one_set(world):
    world.repo("api")
    world.new("f")


def test_it_runs_here_and_gives_the_agents_output_and_code(world, one_set):
    world.config("poly.terminal", "xterm")
    world.config("poly.notify", "touch notified")
    script(world.bin / "gemini", 'for last; do :; done; echo "$last"; exit 7')
    assert world.poly("link", "f", "--headless", "--prompt", "x", code=7).stdout == "--prompt=x\n"
    until((world.home / "notified").exists)


def test_codex_resumes_below_its_exec_subcommand(world, one_set):
    argv = launched(world, "codex", "--headless", "--resume", "--prompt", "x")["argv"]
    assert [argv[0], *argv[-4:]] == ["exec", "resume", "--last", "--", "x"]


def test_an_agent_from_config_needs_the_key(world, one_set):
    world.config("poly.agent.acme.cmd", "acme")
    world.recorder("acme")
    words = ("--headless", "--prompt", "x")
    assert "poly.agent.acme.headless" in world.poly("link", "f", *words, code=2).stderr
    world.config("poly.agent.acme.headless", "--batch")
    assert launched(world, "acme", *words)["argv"] == ["--batch", "x"]


@pytest.mark.parametrize("flag", ["--terminal=tmux", "--no-subshell"])
def test_a_flag_for_a_terminal_is_an_error(world, flag):
    assert "no effect" in world.poly("link", "f", "--headless", flag, code=2).stderr


def test_a_team_runs_at_once_and_each_output_and_code_is_kept(world):
    world.repo("api")
    for name in ("one", "two"):
        world.new(name, "--team", "t", "--prompt", "a task")
    both_are_up = "touch ~/$POLY_SET; until [ -e ~/one -a -e ~/two ]; do sleep 0.05; done"
    script(world.bin / "claude", f"{both_are_up}; echo I am $POLY_SET; [ $POLY_SET = one ]")

    rows = world.poly("link", "--team", "t", "--headless", code=1).stdout.splitlines()
    logs = [Path(row.split()[-1].replace("~", str(world.home))) for row in rows]
    assert [row.partition("  ~")[0] for row in rows] == ["one  exit code 0", "two  exit code 1"]
    assert "I am two" in logs[1].read_text()
    assert [log.with_suffix(".code").read_text() for log in logs] == ["0\n", "1\n"]

    again = world.poly("link", "--team", "t", "--headless", code=2)
    assert "none is recorded for 'one'" in again.stderr
    assert again.stdout.startswith("two  exit code 1")
