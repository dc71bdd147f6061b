"""The sandboxes that macOS is offered. It is imitated, so these run everywhere."""

import sys

ON_A_MAC = (
    "import gitpolytree.sandboxes.base as base; base.HAS_OS_SANDBOX = False; "
    "import gitpolytree.__main__"
)


def on_a_mac(world, *args, code):
    return world.run(sys.executable, "-c", ON_A_MAC, *args, code=code).stderr


def test_new_with_the_os_sandbox_points_to_containers_and_makes_nothing(world):
    api = world.repo("api")
    error = on_a_mac(world, "new", "f", "--no-launch", "--sandbox", "os", code=2)
    assert "use docker or podman" in error
    world.assert_nothing_made(api)


def test_link_with_the_os_sandbox_starts_no_agent(world, folder):
    calls = world.recorder("claude")
    assert "use docker or podman" in on_a_mac(world, "link", "f", "--sandbox", "os", code=2)
    assert not calls()


def test_an_engine_that_is_down_does_not_point_to_the_os_sandbox(world, folder):
    world.recorder("docker", "sys.exit(1)")
    error = on_a_mac(world, "link", "f", "--sandbox", "docker", code=1)
    assert "start it, or use --sandbox podman" in error
