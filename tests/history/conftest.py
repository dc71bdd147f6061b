import pytest

from support.world import LINES


@pytest.fixture
def member(world):
    """The only member of the set `f`."""
    world.repo("api", {"text": LINES})
    return world.new("f") / "api"
