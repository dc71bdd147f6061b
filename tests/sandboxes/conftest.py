import pytest

from support.containers import IMAGE, Lab, use_podman
from support.sandboxes import SandboxedSet
from support.world import need


@pytest.fixture(scope="session")
def lab():
    started = Lab()
    yield started
    started.close()


@pytest.fixture(params=["os", "podman", "docker"])
def unmade(world, request):
    need("bwrap")
    if request.param == "podman":
        use_podman(world)
    if request.param == "docker":
        world.env["DOCKER_HOST"] = request.getfixturevalue("lab").docker_host
    if request.param != "os":
        world.config("poly.image", IMAGE)
    return SandboxedSet(world, request.param)


@pytest.fixture
def sandbox(unmade):
    return unmade.make()


@pytest.fixture
def os_sandbox(world):
    """For what the host does with a sandbox's work, which is the same for every kind."""
    return SandboxedSet(world, "os").make()
