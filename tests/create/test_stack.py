"""new --on, and new --fork from inside a set"""

import pytest

from support.world import write


@pytest.fixture
def parent(world):
    """The folder of the set `a`. It has a commit in api and none in web, and docs is read-only."""
    world.pair()
    world.repo("docs")
    folder = world.new("a", "--ref", "docs", "--host", "web")
    world.commit(folder / "api", {"parent": "one"}, "parent")
    return folder


def test_a_stacked_set_has_its_parents_members_and_commits(world, parent):
    world.repo("other")
    (made,) = world.json("new", "b", "--on", "a")["sets"]
    branches = {repo["name"]: repo["branch"] for repo in made["repos"]}
    assert branches == {"api": "b", "web": "b", "docs": None}
    assert made["host"] == "web"
    assert world.head(world.root / "b/api") == world.head(parent / "api")


def test_a_member_without_commits_passes_on_its_own_base(world):
    world.repo("api")
    tip = world.upstream("api", {"dev": "x"}, "dev")
    world.new("a", "--base", "dev")
    assert f"from origin/dev {tip[:7]}" in world.poly("new", "b", "--on", "a", "--no-launch").stdout


def test_sync_follows_an_amended_parent(world, parent):
    child = world.new("b", "--on", "a")
    world.commit(child / "api", {"child": "x"}, "child")
    write(parent / "api/parent", "two")
    world.git(parent / "api", "commit", "-qa", "--amend", "-m", "amended")
    world.poly("sync", "b")
    assert world.subjects(child / "api", "HEAD") == ["child", "amended", "start"]


def test_a_repo_that_is_added_later_starts_from_the_parent(world):
    world.pair()
    first = world.new("a", "-r", "api")
    second = world.new("b", "--on", "a")
    world.poly("add", "web", "--set", "a")
    tip = world.commit(first / "web", {"x": "x"})
    world.poly("add", "web", "--set", "b")
    assert world.head(second / "web") == tip


def test_running_it_again_is_a_repair(world, parent):
    world.new("b", "--on", "a")
    world.commit(parent / "web", {"x": "x"})
    assert world.repos_in("new", "b", "--on", "a")["web"]["action"] == "reused"


def test_what_cannot_be_stacked_is_refused(world):
    world.repo("api")
    world.new("a")
    world.new("b")
    assert "sync b --onto" in world.poly("new", "b", "--on", "a", "--no-launch", code=2).stderr
    assert "itself" in world.poly("new", "a", "--on", "a", "--no-launch", code=2).stderr
    assert "no set named" in world.poly("new", "c", "--on", "zz", "--no-launch", code=3).stderr
    assert "--base" in world.poly("new", "c", "--on", "a", "--base", "main", code=2).stderr


def test_a_fork_stacks_and_names_what_stays_behind(world, parent):
    world.recorder("claude")
    project = "".join(letter if letter.isalnum() else "-" for letter in str(parent / "web"))
    write(world.home / ".claude/projects" / project / "talk.jsonl", "{}")
    write(parent / "api/draft")
    forked = world.poly("new", "b", "--fork", "--agent", "claude", cwd=parent / "web")
    assert world.head(world.root / "b/api") == world.head(parent / "api")
    assert "api: uncommitted work stays behind in 'a': draft" in forked.stderr


@pytest.mark.parametrize("rename", [("poly", "rename"), ("branch", "-m")])
def test_sync_follows_a_parent_whose_branch_was_renamed(world, parent, rename):
    child = world.new("b", "--on", "a")
    world.git(parent / "api", *rename, "better-name")
    tip = world.commit(parent / "api", {"more": "x"})
    world.poly("sync", "b")
    assert world.head(child / "api") == tip
