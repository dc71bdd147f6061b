"""Pickers and questions, on a real pseudo-terminal."""

import pytest

from support.world import write


def test_the_picker_shows_what_would_be_lost_and_pull_requests(world, forge, screen):
    forge.repo("api")
    world.new("idle")
    write(world.new("busy") / "api/draft")
    world.commit(world.new("sent") / "api", {"x": "1"})
    world.poly("push", "sent", "--pr")
    terminal = screen()
    terminal.type("git poly rm")
    shown = " ".join(terminal.wait("idle").replace("○", "").split())
    assert (
        "sent safe: 1 commit not merged #1 open busy has work: api: 1 untracked idle safe: "
        "untouched" in shown
    )


def test_the_picker_of_link_shows_what_each_set_is_about(world, screen):
    world.repo("api")
    world.new("older", "--prompt", "Fix the totals")
    world.new("newer")
    calls = world.recorder("claude")
    terminal = screen()
    terminal.type("git poly link --no-subshell")
    assert "older now api Fix the totals" in " ".join(terminal.wait("older").split())
    terminal.keys("Down", "Enter")
    terminal.until(calls)
    assert calls()[0]["cwd"] == str(world.root / "older/api")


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


@pytest.mark.parametrize("configured", [False, True])
def test_many_repos_get_a_picker(world, screen, configured):
    for number in range(6):
        world.repo(f"r{number}", register=configured, remote=False)
    terminal = screen()
    terminal.type("cd code; git poly new f --no-launch")
    terminal.wait("r5")
    terminal.keys("Down", "Space", "Enter")
    terminal.wait("is ready")
    assert list(world.repos_in("list")) == ["r1"]
