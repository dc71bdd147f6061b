"""Nested repos and submodules are named, and what is advised for them works."""

import shutil

import pytest

from support.world import write


@pytest.fixture(params=["untracked", "staged"])
def nested(world, request):
    world.repo("api")
    member = world.new("f") / "api"
    world.git(member, "init", "-q", "tools/ui")
    world.commit(member / "tools/ui", {"index.js": "1"})
    if request.param == "staged":
        world.git(member, "add", "-A")
        world.commit(member / "tools/ui", {"index.js": "2"})
    return member


def test_status_names_a_nested_repo(world, nested):
    assert world.repos_in("status", "f")["api"]["nested_repos"] == ["tools/ui"]


def test_diff_names_a_nested_repo_and_leaves_it_out(world, nested):
    result = world.poly("diff", "f")
    assert "tools/ui, which is a nested repo" in result.stderr
    assert result.stdout == ""


def test_the_refusal_of_commit_leads_to_committing_its_files(world, nested):
    refusal = world.json("commit", "--set", "f", "-A", "-m", "all", code=5)["error"]
    assert "tools/ui is a nested repo" in refusal["message"]
    if refusal["hint"].startswith("first"):
        world.run("sh", "-c", refusal["hint"].splitlines()[0].partition(": ")[2])
    shutil.rmtree(nested / "tools/ui/.git")
    world.poly("commit", "--set", "f", "-A", "-m", "all")
    assert "tools/ui/index.js" in world.git(nested, "ls-files")


def follow_steps_to_a_push(world):
    for _ in range(5):
        step = world.next_step("f")
        if step.startswith("git poly push"):
            return
        world.run("sh", "-c", step.replace("URL", str(world.remote("api"))))
    pytest.fail(f"it still advises: {step}")


def test_the_next_steps_make_it_a_submodule(world, nested):
    follow_steps_to_a_push(world)
    assert "tools/ui" in world.git(nested, "show", "HEAD:.gitmodules")


@pytest.fixture
def submodule(world):
    """It has an edit and a new file."""
    api = world.repo("api")
    world.repo("lib", register=False)
    world.add_submodule(api, "lib")
    inside = world.new("f") / "api/lib"
    write(inside / "README", "edited")
    write(inside / "new")
    return inside


def test_diff_warns_of_changes_in_a_submodule(world, submodule):
    result = world.poly("diff", "f")
    assert "inside the submodule lib" in result.stderr
    assert result.stdout == ""


def test_commit_says_where_to_commit_them(world, submodule):
    error = world.poly("commit", "--set", "f", "-a", "-m", "m", code=1).stderr
    assert "leaving out the changes inside lib" in error


def test_the_next_steps_commit_them(world, submodule):
    follow_steps_to_a_push(world)
    assert world.git(submodule, "show", "HEAD:README") == "edited"
    assert world.status(submodule.parent) == ""
