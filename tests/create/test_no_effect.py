"""A flag that would do nothing is an error, and its hint works."""

import shutil

import pytest


def follow_hint(world, error, start):
    """Run the command line that the error ends with."""
    world.run("sh", "-c", error[error.rindex(start) :])


@pytest.mark.parametrize(
    "flags",
    [
        ["--resume"],
        ["--fork"],
        ["--trust", "--no-setup"],
        ["--pr", "1", "--base", "main"],
        ["--pr", "1", "--existing"],
        ["--base", "main", "-r", "api:main"],
        ["-r", "api:"],
        ["--issue", "#"],
    ],
)
def test_new_refuses_flags_that_would_do_nothing(world, flags):
    api = world.repo("api")
    world.poly("new", "f", "--no-launch", *flags, code=2)
    world.assert_nothing_made(api)


@pytest.mark.parametrize(
    "words",
    [
        ["docs", "--ref", "--existing"],
        ["docs", "--trust", "--no-setup"],
        ["docs:main", "--base", "main"],
    ],
)
def test_add_refuses_flags_that_would_do_nothing(world, folder, words):
    world.repo("docs")
    world.poly("add", *words, cwd=folder, code=2)
    assert not (folder / "docs").exists()


@pytest.mark.parametrize("command", [["add", "--set", "f"], ["new", "f", "--no-launch"]])
def test_a_writable_member_cannot_be_asked_for_as_a_reference(world, folder, command):
    assert "web is a writable member" in world.poly(*command, "--ref", "web", code=2).stderr


def test_the_hint_replaces_a_writable_member_with_a_reference(world, folder):
    error = world.poly("add", "--ref", "web", cwd=folder, code=2).stderr
    follow_hint(world, error.replace(" &&", " -y &&"), "git poly rm")
    assert world.repos_in("list")["web"]["reference"]


def test_new_points_to_add_for_making_a_reference_writable(world, agent_set):
    error = world.poly("new", "f", "-r", "docs", "--no-launch", code=2).stderr
    follow_hint(world, error, "git poly add")
    assert not world.repos_in("list")["docs"]["reference"]


def test_naming_a_repo_that_is_always_read_only_can_be_repeated(world):
    world.pair()
    world.config("poly.repo.web.readOnly", "true")
    world.new("f", "-r", "api", "-r", "web")
    world.new("f", "-r", "api", "-r", "web")


@pytest.fixture
def dev(world):
    """Both remotes have the branch dev."""
    clones = world.pair()
    for name in ("api", "web"):
        world.upstream(name, {"dev": "1"}, "dev")
    return clones


@pytest.mark.parametrize(
    "words",
    [
        ["new", "f", "--no-launch", "--base", "dev"],
        ["new", "f", "--no-launch", "-r", "api:dev"],
        ["add", "--set", "f", "api:dev"],
        ["add", "--set", "f", "api", "--base", "dev"],
    ],
)
def test_a_member_cannot_be_asked_for_with_another_base(world, dev, words):
    world.new("f")
    assert "git poly sync --onto dev" in world.poly(*words, code=2).stderr


def test_the_hint_moves_the_member_to_that_base(world, dev):
    world.new("f")
    error = world.poly("add", "--set", "f", "api:dev", code=2).stderr
    follow_hint(world, error, "git poly sync")
    assert world.repos_in("list")["api"]["base"] == "origin/dev"


def test_another_spelling_of_the_same_base_is_accepted(world, dev):
    world.new("f", "--base", "dev")
    world.new("f", "--base", "refs/remotes/origin/dev")


def test_the_same_command_repairs_even_if_its_base_has_moved(world, dev):
    folder = world.new("f", "--base", "HEAD")
    world.commit(dev[0], {"later": "1"})
    shutil.rmtree(folder / "api")
    assert world.repos_in("new", "f", "--base", "HEAD")["api"]["action"] == "retried"


def test_a_reference_takes_a_new_base_when_it_becomes_writable(world, dev):
    world.new("f", "-r", "api", "--ref", "web")
    assert world.repos_in("add", "web:dev", "--set", "f")["web"]["base"] == "origin/dev"
