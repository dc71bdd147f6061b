import subprocess


def test_the_demo_needs_no_terminal_and_touches_no_config(world):
    before = (world.home / ".gitconfig").read_text()
    lines = world.poly("demo", stdin=subprocess.DEVNULL).stdout.splitlines()
    assert [line.rpartition("/")[2] for line in lines[-3:]] == ["api", "web", "docs"]
    assert (world.home / ".gitconfig").read_text() == before
    assert not world.root.exists()


def test_the_demo_lands_in_a_shell_when_there_is_no_agent(world, screen):
    terminal = screen()
    terminal.type("git poly demo")
    terminal.wait("You are in a shell")
    assert "docs  read-only" in terminal.run("git poly status")


def test_an_agent_that_would_not_be_launched_is_an_error(world):
    world.poly("demo", "--agent", "codex", "--no-launch", code=2)
