import shlex

import pytest

from support.world import LINES


@pytest.fixture
def member(world):
    """The only member of the set `f`."""
    world.repo("api", {"text": LINES})
    return world.new("f") / "api"


@pytest.fixture
def follow_next(world):
    """Runs what `status` advises for `f`, so many times."""

    def follow(times=1, code=0):
        for _ in range(times):
            step = world.next_step("f", "--fetch")
            world.run(*shlex.split(step), code=code)

    return follow
