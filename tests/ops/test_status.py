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


def test_the_next_step_leaves_out_the_set_that_you_stand_in(world, folder):
    world.commit(folder / "api", {"x": "1"})
    assert world.poly("status", cwd=folder / "web").stdout.endswith("next: git poly push\n")


def test_a_rebased_branch_is_said_to_need_a_push(world, ahead):
    world.poly("push", "f")
    world.upstream("api", {"base": "1"})
    world.poly("sync", "f")
    assert "rebased, needs push" in world.poly("status", "f").stdout


def test_a_set_can_be_named_by_a_path_in_it(world, folder):
    assert world.json("status", folder / "api")["sets"][0]["name"] == "f"


def test_a_branch_that_is_no_set_gets_a_hint_that_makes_one(world):
    world.git(world.repo("api"), "branch", "theirs")
    assert "git poly new theirs --existing" in world.poly("status", "theirs", code=3).stderr


def test_status_of_a_team_shows_each_of_its_sets(world, folder):
    for name in ("a", "b"):
        world.new(name, "--team", "t")
    assert [each["name"] for each in world.json("status", "--team", "t")["sets"]] == ["a", "b"]


def test_overlaps_among_many_sets_are_those_with_the_same_file_changed(world):
    world.repo("api")
    for name in ("f", "committed", "landed"):
        world.commit(world.new(name) / "api", {"README": name})
    world.commit(world.new("elsewhere") / "api", {"other": "1"})
    (world.new("edited") / "api/README").write_text("edited")
    world.new("untouched")
    world.land("api", "landed")
    overlaps = world.repos_in("status", "f", "--fetch")["api"]["overlaps"]
    assert sorted(each["set"] for each in overlaps) == ["committed", "edited"]
