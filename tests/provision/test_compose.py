"""These ask the real Compose for its configuration, which takes no daemon."""

import json

import pytest

from support.world import need, write

SERVICES = "services:\n  db:\n    image: none\n"


@pytest.fixture
def project(world):
    """Gives the name of the project that Compose would use in a folder."""
    world.env["DOCKER_HOST"] = f"unix://{world.base}/none.sock"

    def name(folder, *options, through=()):
        argv = [*through, need("docker-compose"), *options, "config", "--format", "json"]
        return json.loads(world.run(*argv, cwd=folder).stdout)["name"]

    return name


def test_sets_have_their_own_projects_in_any_terminal(world, project):
    write(
        world.repo("api", {"compose.yaml": SERVICES, "docker/dev.compose.yml": SERVICES}) / ".env"
    )
    one, other = (world.new(name) / "api" for name in ("a", "A.b"))
    assert project(one) != project(other)
    assert project(one, "-f", "docker/dev.compose.yml") == project(one)
    assert (one / ".env").read_text() == "x\n"
    assert world.status(one) == ""


def test_a_file_with_another_name_gets_the_project_from_run_and_agents(world, project):
    world.repo("api", {"docker-compose.dev.yml": SERVICES})
    calls = world.recorder("claude")
    assert "from another terminal" in world.poly("new", "f").stderr
    through = ("git", "poly", "run", "--")
    name = project(world.root / "f/api", "-f", "docker-compose.dev.yml", through=through)
    assert name.startswith("f-api-")
    assert calls()[0]["env"]["COMPOSE_PROJECT_NAME"] == name


def test_the_clones_own_project_name_is_replaced(world, project):
    write(world.repo("api", {"compose.yaml": SERVICES}) / ".env", "COMPOSE_PROJECT_NAME=shop\n")
    assert project(world.new("f") / "api").startswith("f-api-")


@pytest.mark.parametrize("name", ["old-name", None])
def test_a_set_from_an_earlier_release_keeps_its_project(world, project, name):
    """That release wrote a name in .env if the Compose file was at the top."""
    path = "compose.yaml" if name else "docker/compose.yaml"
    world.repo("api", {path: SERVICES})
    member = world.new("f", "--no-setup") / "api"
    steps = {"format": 1, "files": True, "complete": True}
    if name:
        write(member / ".env", f"COMPOSE_PROJECT_NAME={name}\n")
        steps["env"] = {"COMPOSE_PROJECT_NAME": name}
    write(world.root / ".poly/sets/f/members/api/setup.json", json.dumps(steps))
    world.poly("link", "f", "--no-launch")
    assert project(member, "-f", path, through=("git", "poly", "run", "--")) == (name or "docker")
