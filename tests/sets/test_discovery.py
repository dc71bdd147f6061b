"""Sets that `git poly` did not make."""

import pytest

from support.world import write


def by_hand(world, branch, *clones):
    paths = [world.base / "elsewhere" / f"{clone.name}-{branch}" for clone in clones]
    for clone, path in zip(clones, paths, strict=True):
        world.git(clone, "worktree", "add", "-q", "-b", branch, path)
    return paths


@pytest.fixture
def paths(world):
    """The branch `hand` in api, where it has a commit, and in web. Only api has `alone`."""
    api, web = world.pair()
    made = by_hand(world, "hand", api, web)
    by_hand(world, "alone", api)
    write(api / ".env")
    world.commit(made[0], {"x": "1\n"})
    return made


def test_worktrees_made_by_hand_are_a_set(world, paths):
    (found,) = world.json("list")["sets"]
    assert found["name"] == "hand"
    assert found["discovered"] is True
    assert world.poly("paths", cwd=paths[1]).stdout.split() == [str(path) for path in paths]


def test_its_work_is_shown(world, paths):
    assert world.repos_in("status", "hand")["api"]["ahead"] == 1
    assert world.poly("diff", "hand", "--name-only").stdout == "api/x\n"


def test_it_is_pushed_with_a_lease_after_a_sync(world, paths):
    world.poly("push", "hand")
    world.upstream("api", {"y": "1"})
    world.poly("sync", "hand")
    assert world.repos_in("push", "hand")["api"]["action"] == "force"


def test_it_is_launched_without_being_set_up(world, paths):
    calls = world.recorder("claude")
    world.poly("link", "hand")
    assert calls()[0]["argv"][0] == f"--add-dir={paths[1]}"
    assert not (paths[0] / ".env").exists()
    assert world.status(paths[0]) == ""


def test_only_rm_removes_it_and_its_branches_stay(world, paths):
    world.poly("push", "hand")
    world.upstream("api", {"y": "1"})
    world.poly("sync", "hand")
    world.recorder("claude")
    world.poly("link", "hand")
    world.land("api", "hand")

    world.poly("prune", "-y", "--older-than", "0")
    assert paths[0].exists()
    world.poly("rm", "hand", "-y")
    assert not paths[0].exists()
    assert "hand" in world.branches(world.code / "web")


def test_main_checkouts_are_never_a_set(world):
    clones = [world.repo(name, clone=["--bare"]) for name in ("api", "web")]
    for clone in clones:
        world.git(clone, "worktree", "add", "-q", world.base / f"{clone.name}-main", "main")
    for name in ("one", "two"):
        world.git(world.repo(name), "switch", "-qc", "shared")
    assert world.json("list")["sets"] == []
    world.poly("rm", "main", "-yf", code=3)
    world.poly("rm", "shared", "-yf", code=3)
