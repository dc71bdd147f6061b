import pytest

from support.containers import IMAGE, use_podman
from support.sandboxes import SandboxedSet
from support.world import need


@pytest.fixture(params=["os", "podman"])
def unmade(world, request):
    need("bwrap")
    if request.param == "podman":
        use_podman(world)
        world.config("poly.image", IMAGE)
    return SandboxedSet(world, request.param)


@pytest.fixture
def sandbox(unmade):
    return unmade.make()


@pytest.fixture
def os_sandbox(world):
    """For what the host does with a sandbox's work, which is the same for every kind."""
    return SandboxedSet(world, "os").make()
