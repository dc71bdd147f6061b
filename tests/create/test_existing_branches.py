import pytest


@pytest.mark.parametrize("where", ["local", "remote", "shallow"])
def test_an_existing_branch_is_never_shadowed(world, where):
    api = world.repo("api")
    web = world.repo("web", clone=["--depth=1"] if where == "shallow" else [])
    if where == "local":
        world.git(web, "branch", "f")
    else:
        world.upstream("web", {"x": "1"}, "f")
    assert "--existing" in world.poly("new", "f", "--no-launch", code=5).stderr
    world.assert_nothing_made(api)
    assert world.worktrees(web) == []
    assert world.branches(web) == (["f", "main"] if where == "local" else ["main"])


def test_a_name_that_the_remote_has_since_deleted_is_free(world):
    api = world.repo("api")
    world.upstream("api", {"x": "1"}, "f")
    world.git(api, "fetch", "-q")
    world.git(world.remote("api"), "branch", "-D", "f")
    world.git(api, "tag", "mine")
    world.config("fetch.pruneTags", "true")
    assert not (world.new("f") / "api/x").exists()
    assert world.git(api, "tag") == "mine"


@pytest.mark.parametrize("remote", [False, True])
@pytest.mark.parametrize(("have", "want"), [("feature/x", "feature"), ("feature", "feature/x")])
def test_a_name_cannot_be_both_a_branch_and_a_folder_of_branches(world, have, want, remote):
    api = world.repo("api")
    if remote:
        world.upstream("api", {"x": "1"}, have)
    else:
        world.git(api, "branch", have)
    assert "cannot exist beside" in world.poly("new", want, "--no-launch", code=5).stderr
    assert world.worktrees(api) == []
    assert want not in world.branches(api)


def test_existing_takes_the_repos_that_have_the_branch(world):
    api, _ = world.pair()
    world.repo("docs")
    world.git(api, "branch", "f")
    tip = world.upstream("web", {"x": "1"}, "f")
    assert list(world.repos_in("new", "f", "--existing")) == ["api", "web"]
    assert world.head(world.root / "f/web") == tip
    assert world.git(world.root / "f/web", "rev-parse", "--abbrev-ref", "@{u}") == "origin/f"


def test_existing_makes_the_branch_in_a_named_repo_that_lacks_it(world):
    world.git(world.repo("api"), "branch", "g")
    world.repo("docs")
    result = world.poly("new", "g", "--existing", "-r", "api", "-r", "docs", "--no-launch")
    assert "new branch" in result.stdout


def test_existing_needs_the_branch_in_some_repo(world):
    world.pair()
    world.poly("new", "nowhere", "--existing", "--no-launch", code=3)


def test_existing_refuses_a_branch_that_is_checked_out(world):
    world.git(world.repo("api"), "switch", "-qc", "f")
    assert "checked out at" in world.poly("new", "f", "--existing", "--no-launch", code=5).stderr
