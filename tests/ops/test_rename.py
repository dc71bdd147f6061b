import pytest


def test_a_name_taken_in_one_repo_renames_none(world, ahead):
    world.upstream("web", {"x": "1"}, "taken")
    assert "origin/taken" in world.poly("rename", "taken", "--set", "f", code=5).stderr
    assert world.branches(world.code / "api") == ["f", "main"]
    world.poly("rename", "g", "--set", "f")


def test_rm_knows_a_renamed_branch_as_the_sets_own(world, ahead):
    world.poly("rename", "g", "--set", "f")
    world.poly("rm", "g", "-y")
    assert world.branches(world.code / "api") == ["g", "main"]
    assert world.branches(world.code / "docs") == ["main"]


@pytest.mark.parametrize("naming", ["rename", "branch -m"])
def test_a_placeholder_is_not_pushed_until_it_is_named(world, naming):
    api, _ = world.pair()
    config = (api / ".git/config").read_text()
    made = world.json("new")["sets"][0]
    member = world.root / made["name"] / "api"
    assert made["branch"] == f"poly/{made['name']}"
    assert "unnamed" in world.poly("list").stdout
    world.commit(member, {"x": "1"})
    assert "git poly rename" in world.poly("push", cwd=member, code=5).stderr
    assert (
        "name-this-branch"
        in world.run("git", "push", "origin", "HEAD", cwd=member, code=128).stderr
    )
    world.git(member, "fetch", "-q")
    world.git(api, "push", "-q", "origin", "main")
    if naming == "rename":
        world.poly("rename", "f", cwd=member)
        assert (api / ".git/config").read_text() == config
        assert "unnamed" not in world.poly("list").stdout
    else:
        world.git(member, "branch", "-m", "f")
    world.poly("push", "f")
    assert world.branches(world.remote("api")) == ["f", "main"]
