import os
import tempfile

from support.agents import puppet
from support.world import until, write


def test_a_team_is_launched_listed_and_removed_together(world):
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
            assert world.poly("list", "--team", "t").stdout.count("claude running") == 2
            assert world.poly("link", "--team", "t").stderr.count("already running") == 2
        finally:
            world.run("tmux", "kill-server", code=None)
    until(lambda: "running" not in world.poly("list").stdout)
    write(world.root / "two/api/draft")
    assert (
        world.poly("rm", "--team", "t", "-y", code=5).stdout
        == "one  removed  clean\ntwo  kept     api: 1 untracked (draft)\n"
    )
    assert sorted(os.listdir(world.root)) == [".poly", "outsider", "two"]


def test_two_windows_that_were_opened_together_start_one_agent(world):
    world.repo("api")
    world.new("f", "--team", "t")
    calls = world.recorder("claude")
    opened = world.recorder("late-terminal")  # its window has yet to run the command
    world.poly("link", "--team", "t", "--terminal", "late-terminal {cmd}")
    until(opened)
    with puppet(world):
        assert "already running" in world.run(*opened()[0]["argv"]).stderr
    assert not calls()
