import pytest


@pytest.fixture
def ahead(world):
    """The folder of the set `f`, which has a commit in api and in web, and none in docs."""
    for name in ("api", "web", "docs"):
        world.repo(name)
    made = world.new("f")
    for name in ("api", "web"):
        world.commit(made / name, {"x": "1"})
    return made
