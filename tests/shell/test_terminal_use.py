"""Pickers, questions and tables, on a real pseudo-terminal."""

from rich.cells import cell_len

from support.world import write


def test_the_picker_shows_what_would_be_lost_and_pull_requests(world, forge, screen):
    forge.repo("api")
    world.new("idle")
    write(world.new("busy") / "api/draft")
    world.commit(world.new("sent") / "api", {"x": "1"})
    world.poly("push", "sent", "--pr")
    calls = world.recorder("claude")
    terminal = screen()
    terminal.type("git poly link --no-subshell")
    shown = " ".join(terminal.wait("idle").split())
    assert (
        "sent safe: 1 commit not merged #1 open busy has work: api: 1 untracked idle safe: "
        "untouched" in shown
    )
    terminal.keys("Down", "Enter")
    terminal.until(calls)
    assert calls()[0]["cwd"] == str(world.root / "busy/api")


def test_rm_picks_then_asks(world, screen):
    world.pair()
    folders = [world.new(name) for name in ("one", "two", "three")]
    terminal = screen()
    for answer, outcome in (("n", "cancelled"), ("y", "undo: git poly restore one")):
        terminal.type("clear; git poly rm")
        terminal.wait("space marks")
        terminal.keys("Space", "Down", "Down", "Space", "Enter")
        assert "branch one to be deleted (untouched)" in terminal.wait(
            "Move 'three' and 'one' to the trash? [y/N]"
        )
        terminal.type(answer)
        terminal.wait(outcome)
    assert [folder.exists() for folder in folders] == [False, True, False]


def test_many_unconfigured_repos_get_a_picker(world, screen):
    for number in range(6):
        world.repo(f"r{number}", register=False, remote=False)
    terminal = screen()
    terminal.type("cd code; git poly new f --no-launch")
    terminal.wait("r5")
    terminal.keys("Down", "Space", "Enter")
    terminal.wait("is ready")
    assert list(world.repos_in("list")) == ["r1"]


def test_tables_fit_80_columns_with_wide_characters(world, screen):
    for name in ("支払いサービス", "a-very-long-repository-name-indeed", "web"):
        world.repo(name)
    folder = world.new("機能/" + "long-" * 8 + "name")
    world.new("short")
    for member in folder.glob("*/README"):
        world.commit(member.parent, {"x": "1"})
        write(member)
        write(member.with_name("new"))
    terminal = screen()
    for command in ("list", "status long", "config | cat >/dev/null; git poly prune -n"):
        lines = terminal.run(f"git poly {command}").splitlines()
        assert (
            max(
                cell_len(line.rstrip())
                for line in lines
                if "next:" not in line and "in ~" not in line
            )
            <= 80
        )
    lines = [line for line in terminal.run("git poly status short").splitlines() if "clean" in line]
    assert len(lines) == 3
    assert len({cell_len(line.partition("clean")[0]) for line in lines}) == 1


def test_the_demo_lands_in_a_shell_when_there_is_no_agent(world, screen):
    terminal = screen()
    terminal.type("git poly demo")
    terminal.wait("You are in a shell")
    assert "docs  read-only" in terminal.run("git poly status")
