import shutil

import pytest

from support.world import write


@pytest.fixture
def clashing(world, folder):
    """The unfetched base conflicts with api, and another set makes the same file as web."""
    world.commit(folder / "api", {"README": "mine\n"})
    world.poly("push", "f")
    world.commit(folder / "api", {"more": "1"})
    write(folder / "web/new/file")
    write(world.new("rival") / "web/new/file")
    world.upstream("api", {"README": "theirs\n"})


def test_status_does_not_fetch_unless_asked(world, clashing):
    assert world.repos_in("status", "f")["api"]["behind"] == 0


def test_status_shows_each_repo_what_will_clash_and_the_next_step(world, clashing):
    assert world.poly("status", "f", "--fetch").stdout.splitlines() == [
        "f, in ~/polytree/f",
        "  api  clean        2 ahead, 1 behind origin/main  1 to push",
        "  web  1 untracked  at origin/main",
        "! api  will conflict with its base in README",
        "! web  the set rival also changes new/file",
        "next: git poly commit --set f -A -m MESSAGE",
    ]


def test_conflicts_are_foreseen_without_the_remote(world, clashing):
    world.poly("status", "f", "--fetch")
    shutil.rmtree(world.base / "remotes")
    assert world.repos_in("status", "f")["api"]["conflicts"] == ["README"]


def test_a_nested_repo_is_named(world, ahead):
    world.git(ahead / "api", "init", "-q", "tools/ui")
    assert world.repos_in("status", "f")["api"]["nested_repos"] == ["tools/ui"]
    assert "commit" not in world.next_step("f")
