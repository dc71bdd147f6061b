"""What SET means."""

import pytest


@pytest.fixture
def auth(world):
    """The folder of fix-auth, whose branch in api was renamed. There is also fix-cart."""
    world.pair()
    made = world.new("fix-auth")
    world.new("fix-cart")
    world.git(made / "api", "branch", "-m", "renamed")
    return made


def test_a_set_is_found_by_name_branch_or_unique_part(world, auth):
    for word in ("fix-auth", "fix-auth/", "renamed", "AUTH"):
        assert world.poly("paths", word, "--root").stdout == f"{auth}\n"


def test_a_part_that_fits_two_sets_names_both(world, auth):
    assert "fix-auth and fix-cart" in world.poly("paths", "fix", code=2).stderr


def test_rm_does_not_take_a_part_of_a_name(world, auth):
    world.poly("rm", "auth", "-y", code=3)
