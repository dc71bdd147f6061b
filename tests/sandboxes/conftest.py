import pytest

from support.boxes import Boxed
from support.containers import IMAGE, use_podman
from support.world import need


@pytest.fixture(params=["os", "podman"])
def unmade(world, request):
    need("bwrap")
    if request.param == "podman":
        use_podman(world)
        world.config("poly.image", IMAGE)
    return Boxed(world, request.param)


@pytest.fixture
def box(unmade):
    return unmade.make()


@pytest.fixture
def os_box(world):
    """For what the host does with a box's work, which is the same for every kind."""
    return Boxed(world, "os").make()
