"""What is done to a set before an agent starts on it."""

import pytest

from support.agents import checkpoint_reasons
from support.world import script, write


def test_undo_brings_back_what_an_agent_destroyed(world, folder):
    draft = write(folder / "api/README", "my draft")
    script(world.bin / "claude", "git reset -q --hard")
    world.poly("link", "f")
    world.poly("undo", "f")
    assert draft.read_text() == "my draft"


def test_the_checkpoint_is_named_for_the_launch(world, folder):
    world.recorder("claude")
    world.poly("link", "f")
    assert checkpoint_reasons(world) == ["launch"]


@pytest.mark.parametrize("flag", ["--print", "--json"])
def test_showing_a_launch_takes_no_checkpoint(world, folder, flag):
    world.poly("link", "f", flag)
    assert checkpoint_reasons(world) == []


def test_the_agent_starts_even_if_no_checkpoint_can_be_taken(world, folder):
    calls = world.recorder("claude")
    write(world.root / ".poly/sets/f/checkpoints", "a file where the folder belongs")
    assert "no checkpoint was taken" in world.poly("link", "f").stderr
    assert len(calls()) == 1


def test_the_set_is_not_locked_while_the_agent_runs(world, folder):
    script(world.bin / "claude", "echo 1 > new; git poly commit -A -m 'by the agent'")
    world.poly("link", "f")
    assert world.git(folder / "api", "log", "-1", "--format=%s") == "by the agent"


def test_a_failing_hook_stops_the_launch(world, folder):
    calls = world.recorder("claude")
    world.config("poly.preLaunch", "false")
    assert "Nothing was launched." in world.poly("link", "f", code=1).stderr
    assert not calls()


def test_no_install_or_hook_runs_in_worktrees_that_the_user_made(world):
    for clone in world.pair():
        world.git(clone, "worktree", "add", "-q", "-b", "f", world.home / "by-hand" / clone.name)
    world.recorder("claude")
    for key in ("install", "postCreate", "preLaunch"):
        world.config(f"poly.{key}", "touch ~/ran")
    world.poly("link", "f")
    assert not (world.home / "ran").exists()
