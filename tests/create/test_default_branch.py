"""Which branch is a remote's default, and that it never becomes a set's branch."""

import os

import pytest


def move_default(world, name, branch):
    """The remote gets another default branch. The clone's origin/HEAD knows nothing of it."""
    world.upstream(name, {branch: "1"}, branch)
    world.git(world.remote(name), "symbolic-ref", "HEAD", f"refs/heads/{branch}")


def base_of(world, *args):
    return world.repos_in("new", *args)["api"]["base"]


def times_asked(world, *args):
    return world.poly("new", *args, "--no-launch", "-v").stderr.count("ls-remote --symref")


def let_a_day_pass(world):
    for answer in (world.root / ".poly/default-branches").iterdir():
        earlier = answer.stat().st_mtime - 25 * 3600
        os.utime(answer, (earlier, earlier))


def test_a_default_that_changed_since_the_clone_was_made_is_the_base(world):
    world.repo("api")
    move_default(world, "api", "next")
    assert base_of(world, "f") == "origin/next"


def test_the_clones_own_idea_of_the_default_is_left_as_it_was(world):
    api = world.repo("api")
    move_default(world, "api", "next")
    world.new("f")
    assert world.git(api, "symbolic-ref", "--short", "refs/remotes/origin/HEAD") == "origin/main"


def test_the_answer_also_counts_without_a_fetch(world):
    world.repo("api")
    move_default(world, "api", "next")
    world.new("f")
    assert base_of(world, "g", "--no-fetch") == "origin/next"


def test_the_remote_is_asked_once_a_day(world):
    world.repo("api")
    assert times_asked(world, "first") == 1
    assert times_asked(world, "second") == 0
    let_a_day_pass(world)
    assert times_asked(world, "third") == 1


def test_the_remote_is_asked_at_once_when_its_default_has_vanished(world):
    world.repo("api")
    world.new("f")
    world.git(world.remote("api"), "branch", "-m", "main", "next")
    assert base_of(world, "g") == "origin/next"


def test_the_default_is_known_also_when_a_base_is_given(world):
    world.repo("api")
    move_default(world, "api", "next")
    world.new("f", "--base", "main")
    error = world.poly("rename", "next", "--no-fetch", cwd=world.root / "f", code=5).stderr
    assert "'next' is the default branch" in error


@pytest.mark.parametrize("flags", [[], ["--existing"]])
def test_a_set_cannot_be_on_the_default_branch(world, flags):
    api = world.repo("api")
    world.git(api, "switch", "-q", "--detach")
    error = world.poly("new", "main", *flags, "--no-launch", code=5).stderr
    assert "never a set's branch" in error
    assert "git poly new NAME" in error
    world.assert_nothing_made(api)


@pytest.fixture
def set_named_like_a_default(world):
    """The set `develop`, and a repo outside it whose default branch has that name."""
    world.repo("api")
    folder = world.new("develop")
    docs = world.repo("docs", init=["-b", "develop"])
    world.git(docs, "switch", "-q", "--detach")
    return folder


def test_add_refuses_a_repo_whose_default_is_the_sets_branch(world, set_named_like_a_default):
    error = world.poly("add", "docs", "--existing", cwd=set_named_like_a_default, code=5).stderr
    assert "never a set's branch" in error


def test_that_repo_can_join_after_the_rename_that_the_hint_gives(world, set_named_like_a_default):
    error = world.poly("add", "docs", "--set", "develop", code=5).stderr
    assert "git poly rename NAME --set develop" in error
    world.poly("rename", "mine", "--set", "develop")
    assert world.repos_in("add", "docs", "--set", "develop")["docs"]["branch"] == "mine"
