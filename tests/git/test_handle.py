from gitpolytree.git.handle import REPOSITORY_VARIABLES


def test_every_variable_that_ties_git_to_a_repo_is_dropped(world):
    named = world.git(world.home, "rev-parse", "--local-env-vars").split()
    assert {name for name in named if not name.startswith("GIT_CONFIG")} <= set(
        REPOSITORY_VARIABLES
    )


def test_the_repo_of_a_calling_hook_is_forgotten(world):
    api, web = world.pair()
    calls = world.recorder("claude")
    world.config("poly.postCreate", "env > env.log")
    env = {"GIT_DIR": str(api / ".git"), "GIT_INDEX_FILE": str(api / ".git/index")}
    world.run("git", "-c", "poly.host=web", "poly", "new", "f", env=env)
    assert world.worktrees(web) == [str(world.root / "f/web")]
    assert calls()[0]["cwd"].endswith("/web")
    assert not env.keys() & calls()[0]["env"].keys()
    assert "GIT_DIR" not in (world.root / "f/web/env.log").read_text()
    assert world.status(api) == ""
