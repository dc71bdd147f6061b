"""How the agent is started, and where the user lands afterwards."""

from support.agents import move_root
from support.world import AWKWARD, script


def test_print_runs_nothing_and_gives_a_line_that_works(world):
    move_root(world, "it's a $(root)")
    world.pair()
    calls = world.recorder("claude")
    line = world.poly("new", "f", "--print", "--prompt", AWKWARD).stdout
    assert not calls()
    world.run("sh", "-c", line)
    argv = calls()[0]["argv"]
    assert argv[0] == f"--add-dir={world.home}/it's a $(root)/f/web"
    assert argv[-2:] == ["--", f"{AWKWARD} "]


def test_no_subshell_replaces_us_with_the_agent(world, agent_set):
    calls = world.recorder("claude")
    target = world.base / "cd"
    with world.start(
        "git-poly", "link", "f", "--no-subshell", env={"POLY_CD_FILE": str(target)}
    ) as child:
        child.communicate()
    assert calls()[0]["pid"] == child.pid
    assert "POLY_CD_FILE" not in calls()[0]["env"]
    assert target.read_text() == f"{agent_set}/api\n"


def test_landing_in_a_shell(world, agent_set, screen):
    script(
        world.bin / "claude",
        "trap 'echo agent got it; exit 9' INT; echo agent up; while :; do sleep 0.05; done",
    )
    terminal = screen(env={"SHELL": "/bin/sh"})
    terminal.type("SHELL=/no/such/shell git-poly link f; echo code $?")
    terminal.wait("agent up")
    terminal.keys("C-c")
    assert "agent got it" in terminal.wait("You are in a shell")
    assert f"{agent_set}/api f" in terminal.run("echo $PWD $POLY_SET")
    script(world.bin / "claude", "echo again")
    assert "You are in a shell" not in terminal.run("git poly link")  # shells never stack
    terminal.type("exit")
    terminal.wait("code 9")
