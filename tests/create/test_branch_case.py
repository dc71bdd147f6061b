"""Where git ignores case, two names that differ only in case would share a file or a folder."""

import pytest

CLASHES = [
    ("ticket-7", "TICKET-7"),
    ("Bugs/one", "bugs/two"),
    ("team/Sam/one", "team/sam/two"),
    ("Bugs/one", "bugs"),
    ("Bugs", "bugs/two"),
    ("Über", "über"),
]


@pytest.fixture
def api(world):
    clone = world.repo("api")
    world.git(clone, "config", "core.ignoreCase", "true")
    return clone


@pytest.mark.parametrize(("have", "want"), CLASHES)
def test_a_name_like_a_local_branch_is_refused(world, api, have, want):
    world.git(api, "branch", have)
    assert "only in case" in world.poly("new", want, "--no-launch", code=5).stderr


@pytest.mark.parametrize(("have", "want"), CLASHES[:3])
def test_a_name_like_a_remote_branch_that_was_never_fetched_is_refused(world, api, have, want):
    world.upstream("api", {"x": "1"}, have)
    assert "only in case" in world.poly("new", want, "--no-launch", code=5).stderr
    world.assert_nothing_made(api)


def test_rename_refuses_such_a_name(world, api):
    world.git(api, "branch", "Bugs/one")
    error = world.poly("rename", "bugs/two", cwd=world.new("f"), code=5).stderr
    assert "only in case" in error


def test_a_folder_of_branches_can_be_shared_in_the_same_case(world, api):
    world.git(api, "branch", "Bugs/one")
    world.new("Bugs/two")


def test_a_remote_branch_can_be_taken_whatever_else_the_remote_has(world, api):
    world.upstream("api", {"x": "1"}, "Bugs/one")
    tip = world.upstream("api", {"y": "1"}, "bugs/two")
    assert world.head(world.new("bugs/two", "--existing") / "api") == tip


def test_case_tells_names_apart_where_git_does_not_ignore_it(world, api):
    if (world.code / "API").exists():
        return  # this disk ignores case, whatever git is told
    world.git(api, "config", "core.ignoreCase", "false")
    world.git(api, "branch", "ticket-7")
    world.new("TICKET-7")
