"""Which commit a new branch starts from."""

import pytest


def test_starts_from_the_fetched_tip_and_says_so(world):
    world.repo("api", {"old": "1"})
    tip = world.upstream("api", {"README": "newer\n", "old": None, "added": "2"})
    result = world.poly("new", "f", "--no-launch")
    assert result.stdout == f"  api  created  from origin/main {tip[:7]}\n"
    member = world.root / "f/api"
    assert world.head(member) == tip
    assert world.status(member) == ""
    assert not (member / "old").exists()


def test_finds_the_default_branch_however_it_is_set_up(world):
    odd = world.repo("odd", init=["-b", "develop"], clone=["-o", "hub"])
    alone = world.repo("alone", init=["-b", "master"], remote=False)
    headless = world.repo("headless")
    world.git(headless, "remote", "set-head", "origin", "-d")
    world.upstream("headless", {"x": "1"}, "stable")
    world.git(world.remote("headless"), "symbolic-ref", "HEAD", "refs/heads/stable")
    for clone in (odd, alone):
        world.git(clone, "switch", "-qc", "elsewhere")
        world.commit(clone, {"stray": "1"})
    bases = {name: repo["base"] for name, repo in world.repos_in("new", "f").items()}
    assert bases == {"odd": "hub/develop", "alone": "master", "headless": "origin/stable"}
    assert not list(world.root.glob("f/*/stray"))


def test_follows_a_default_branch_that_was_renamed(world):
    world.repo("api")
    world.git(world.remote("api"), "branch", "-m", "main", "next")
    assert world.repos_in("new", "f")["api"]["base"] == "origin/next"


@pytest.fixture
def api(world):
    """Both remotes have dev, rel and hot. The base is rel, except in api, where it is dev."""
    clone, _ = world.pair()
    for name in ("api", "web"):
        for branch in ("dev", "rel", "hot"):
            world.upstream(name, {branch: "1"}, branch)
    world.git(clone, "branch", "dev")  # a stale local twin must not win
    world.config("poly.base", "rel")
    world.git(clone, "config", "poly.base", "dev")
    return clone


def bases(world, *args):
    return [repo["base"] for repo in world.repos_in("new", *args).values()]


def test_a_repos_own_base_wins_over_the_global_one(world, api):
    assert bases(world, "f") == ["origin/dev", "origin/rel"]


def test_a_base_after_the_repo_wins_over_the_flag_which_wins_over_config(world, api):
    chosen = bases(world, "f", "--base", "hot", "-r", "api:origin/main", "-r", "web")
    assert chosen == ["origin/main", "origin/hot"]


def test_a_remote_as_the_base_means_its_default_branch(world, api):
    assert bases(world, "f", "-r", "api:origin") == ["origin/main"]


def test_a_tag_as_the_base_is_shown_as_its_commit(world, api):
    world.git(api, "tag", "v1")
    assert bases(world, "f", "-r", "api:v1") == [world.head(api)[:7]]


def test_an_unknown_base_is_named(world, api):
    error = world.poly("new", "f", "--base", "nope", "--no-launch", code=3).stderr
    assert "'nope' is not a branch" in error
