import shutil

import pytest


@pytest.fixture
def folder(world):
    """The host is not the first repo."""
    world.pair()
    return world.new("f", "--host", "web")


def test_the_host_comes_first(world, folder):
    assert world.poly("paths", cwd=folder).stdout == f"{folder}/web\n{folder}/api\n"


def test_one_repo_ended_by_a_nul(world, folder):
    assert world.poly("paths", "-z", "-r", "api", cwd=folder / "web").stdout == f"{folder}/api\0"


def test_root_gives_the_sets_folder(world, folder):
    assert world.poly("paths", "f", "--root").stdout == f"{folder}\n"


def test_outside_a_set_it_needs_a_name(world, folder):
    assert "not in a set" in world.poly("paths", code=2).stderr


def test_a_folder_that_is_gone_is_named_and_not_printed(world, folder):
    shutil.rmtree(folder / "api")
    result = world.poly("paths", "f", code=1)
    assert result.stdout == ""
    assert "api: its worktree" in result.stderr


def test_the_hint_brings_back_a_folder_that_is_gone(world, folder):
    shutil.rmtree(folder / "api")
    hint = world.json("paths", "f", code=1)["error"]["hint"]
    world.run("sh", "-c", hint.removeprefix("make it again: "))
    assert world.poly("paths", "f", "-r", "api").stdout == f"{folder}/api\n"


def test_the_members_that_are_left_can_still_be_asked_for(world, folder):
    shutil.rmtree(folder / "api")
    assert world.poly("paths", "f", "-r", "web").stdout == f"{folder}/web\n"


def test_a_sets_folder_that_is_gone_is_not_printed(world, folder):
    shutil.rmtree(folder)
    assert world.poly("paths", "f", "--root", code=1).stdout == ""
