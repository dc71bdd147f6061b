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
