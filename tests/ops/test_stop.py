import pytest

from gitpolytree.sets.running_agents import start_time

from support.agents import puppet, states


@pytest.fixture
def team(world):
    world.repo("api")
    for name in ("f", "g"):
        world.new(name, "--team", "t")


def test_stop_ends_the_agent_and_its_children_and_nothing_else(world, team):
    with (
        puppet(world) as agent,
        puppet(world, "g"),
        world.start("sleep", "60", cwd=world.root / "f/api") as the_users,
    ):
        child = int(agent.do("sleep 60 & echo $!"))
        said = world.poly("stop", "f").stdout
        is_users_alive = the_users.poll() is None
        the_users.kill()
        assert said == "f  stopped sh\n"
        assert states(world) == []
        assert not start_time(child)
        assert states(world, "g") == ["running"]
        assert is_users_alive


def test_a_team_is_stopped_even_if_one_ignores_the_request(world, team):
    with puppet(world) as stubborn, puppet(world, "g"):
        stubborn.do("trap '' TERM")
        world.poly("stop", "--team", "t")
        assert states(world) + states(world, "g") == []


def test_a_dry_run_ends_nothing(world, team):
    with puppet(world):
        said = world.poly("stop", "--team", "t", "-n").stdout
        assert said == "f  would stop sh\ng  nothing is running\n"
        assert states(world) == ["running"]


def test_a_team_and_a_name_exclude_each_other(world):
    assert "exclude each other" in world.poly("stop", "f", "--team", "t", code=2).stderr


def test_stop_ends_the_servers(world, team):
    world.config("poly.repo.api.dev", "python3 -m http.server -b 127.0.0.1 $POLY_PORT")
    world.poly("dev", "f", "--detach")
    assert world.poly("stop", "f").stdout == "f  stopped the server of api\n"
    assert not world.repos_in("status", "f")["api"]["serving"]
