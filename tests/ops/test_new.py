import os
import shutil

import pytest

from support.agents import conversations
from support.world import write


def test_makes_the_branch_and_a_clean_worktree_in_each_repo(world):
    api, web = world.pair()
    before = (api / ".git/config").read_text()
    folder = world.new("feat/login")
    assert folder.name == "feat--login"
    for clone in (api, web):
        assert world.worktrees(clone) == [str(folder / clone.name)]
        assert world.git(folder / clone.name, "status", "-sb") == "## feat/login"
        assert world.status(clone) == ""
    assert (api / ".git/config").read_text() == before


def test_bad_names_are_refused_with_the_cause(world):
    api = world.repo("api")
    for name in [
        "-x",
        "HEAD",
        "@",
        "@{-1}",
        "origin/main",
        "..",
        "x" * 300,
        "a b",
        "",
        "refs/heads/x",
        "a\nb",
    ]:
        assert world.poly("new", name, "--no-launch", code=2).stderr.startswith("error: ")
    world.assert_nothing_made(api)


def test_a_repo_with_no_commits_is_refused(world):
    api = world.repo("api")
    world.git(world.code, "init", "-q", "empty")
    error = world.poly("new", "f", "-r", "api", "-r", world.code / "empty", "--no-launch", code=5)
    assert "empty: the repo has no commits" in error.stderr
    world.assert_nothing_made(api)


def test_a_rerun_repairs(world):
    world.pair()
    world.repo("docs")
    folder = world.new("f", "-r", "api", "-r", "web")
    write(folder / "api/mine")
    commit = world.commit(folder / "web", {"work": "1"})
    shutil.rmtree(folder / "web")
    actions = {
        name: repo["action"] for name, repo in world.repos_in("new", "f", "-r", "docs").items()
    }
    assert actions == {"api": "reused", "web": "retried", "docs": "created"}
    assert (folder / "api/mine").exists()
    assert world.head(folder / "web") == commit
    assert {repo["action"] for repo in world.repos_in("new", "f").values()} == {"reused"}


def test_a_dry_run_changes_nothing(world):
    api, web = world.pair()
    assert "would create  from origin/main" in world.poly("new", "f", "-n", "--no-launch").stdout
    assert not world.root.exists()
    world.assert_nothing_made(api, web)


@pytest.fixture
def front_group(world):
    for name in ("api", "web", "docs"):
        world.repo(name)
    world.config("poly.group.front.repo", "web", "docs")


@pytest.fixture
def default_group_and_host(world, front_group):
    world.config("poly.group", "front")
    world.config("poly.host", "docs")


def test_groups_and_repos_are_taken_in_the_order_given_in_any_case(world, front_group):
    assert list(world.repos_in("new", "a", "-r", "@Front", "-r", "API/")) == ["web", "docs", "api"]


def test_the_host_comes_from_config_unless_the_flag_names_one(world, default_group_and_host):
    assert world.json("new", "b")["sets"][0]["host"] == "docs"
    world.new("c", "--host", "web")
    assert world.poly("paths", "c").stdout.split()[0].endswith("/web")


def test_the_host_must_be_a_member(world, default_group_and_host):
    world.poly("new", "d", "--host", "api", "--no-launch", code=3)
    assert not (world.root / "d").exists()


def test_with_no_configuration_the_repos_come_from_where_the_user_stands(world):
    api, _ = (world.repo(name, register=False) for name in ("api", "web"))
    assert list(world.repos_in("new", "a", cwd=world.code)) == ["api", "web"]
    assert list(world.repos_in("new", "b", cwd=api)) == ["api"]
    assert list(world.repos_in("new", "c", "-r", "web", cwd=api)) == ["web"]
    assert list(world.repos_in("add", "web", cwd=world.root / "b/api")) == ["web"]
    assert "git poly init" in world.poly("new", "d", "--no-launch", cwd=world.bin, code=2).stderr


def test_a_missing_agent_is_found_before_anything_is_made(world):
    api = world.repo("api")
    assert "--no-launch" in world.poly("new", "f", code=3).stderr
    assert "'codex' is not installed" in world.poly("new", "f", "--agent", "codex", code=3).stderr
    world.assert_nothing_made(api)


def test_new_fork_carries_over_the_conversation_held_here(world, agent_set):
    calls = world.recorder("claude")
    assert (
        "no conversation" in world.poly("new", "g", "--fork", cwd=agent_set / "api", code=3).stderr
    )
    project = conversations(world, agent_set / "api")
    os.utime(write(project / "older.jsonl"), (1, 1))
    write(project / "newest.jsonl")
    world.poly("new", "g", "--fork", cwd=agent_set / "api")
    assert calls()[0]["argv"][-3:] == ["--resume", "newest", "--fork-session"]


def test_a_prompt_that_is_too_long_is_not_recorded(world):
    api = world.repo("api")
    error = world.poly("new", "f", "--no-launch", "--prompt", "x" * 100_001, code=2).stderr
    assert "the prompt is longer" in error
    world.assert_nothing_made(api)


def test_a_stand_in_for_the_configured_host_is_named(world):
    world.pair()
    world.config("poly.host", "api")
    assert "Agents start in web" in world.poly("new", "f", "-r", "web", "--no-launch").stderr


def test_a_dry_run_shows_the_commands_of_the_setup(world):
    world.pair()
    world.config("poly.postCreate", "make seed")
    world.new("f", "-r", "api", "--no-setup")
    assert "make seed" in world.poly("new", "g", "-n", "--no-launch").stdout
    assert "make seed" in world.poly("add", "web", "--set", "f", "-n").stdout


def test_a_branch_that_rm_kept_has_a_way_out(world):
    world.repo("api")
    world.commit(world.new("f") / "api", {"x": "x"})
    world.poly("rm", "f", "-fy")
    assert "git poly rm f --delete-branch" in world.poly("new", "f", "--no-launch", code=5).stderr


def test_headless_leaves_stdout_and_the_exit_code_to_the_agent(world):
    world.repo("api")
    world.recorder("claude", "print('the answer'); sys.exit(7)")
    assert world.poly("new", "f", "--headless", "--prompt", "x", code=7).stdout == "the answer\n"


def test_headless_needs_a_launch(world):
    assert "--headless is for an agent" in world.poly("new", "--headless", "--json", code=2).stdout
