"""Worktrees that are in a set without being members."""

import shutil

import pytest

from support.risks import staged
from support.world import write

PLACES = {
    "beside a member": ("api", "try"),
    "in an ignored folder": ("api", "api/node_modules/agents/one"),
    "of another member's clone": ("web", "api/node_modules/web"),
    "of an unknown clone": ("stranger", "stranger"),
    "of an unknown clone, in an ignored folder": ("stranger", "api/old.log/a/b/c/other"),
    "of an unknown clone, as a package": ("stranger", "api/node_modules/@scope/lib"),
}


@pytest.fixture(params=PLACES)
def other(world, folder, request):
    """It has a commit on no branch, and a staged file."""
    world.repo("stranger", register=False)
    repo, place = PLACES[request.param]
    world.git(world.code / repo, "worktree", "add", "-q", "--detach", folder / place)
    world.commit(folder / place, {"only here": "1"})
    staged(world, folder / place)
    return folder / place


def test_it_is_named_in_a_refusal(world, other):
    shown = str(other).replace(str(world.home), "~")
    assert f"{shown} is another worktree" in world.poly("rm", "f", "-y", code=5).stderr


def test_it_comes_back_whole_after_force(world, other):
    before = world.state(other)
    world.poly("rm", "f", "-yf")
    for clone in world.code.iterdir():
        assert world.worktrees(clone) == []
        world.collect_garbage(clone)
    world.sweep()
    world.poly("restore", "f")
    assert world.state(other) == before
    world.git(other, "fsck", "--no-dangling")


def test_its_branch_is_never_deleted(world, folder):
    world.git(folder / "api", "worktree", "add", "-q", "-b", "mine", "../try")
    world.poly("rm", "f", "-yf")
    assert world.branches(world.code / "api") == ["main", "mine"]


def test_prune_keeps_the_set(world, folder):
    world.git(folder / "api", "worktree", "add", "-q", "../try")
    world.poly("prune", "--older-than", "0", "-y")
    assert folder.exists()


def test_one_inside_another_comes_back(world, folder):
    world.git(folder / "api", "worktree", "add", "-q", "../outer")
    world.git(folder / "api", "worktree", "add", "-q", "../outer/inner")
    before = world.state(folder / "outer/inner")
    world.poly("rm", "f", "-yf")
    world.poly("restore", "f")
    assert world.state(folder / "outer/inner") == before


@pytest.fixture(params=["api", "stranger"])
def usurper(world, folder, request):
    """It was moved by hand to where the member api was."""
    world.repo("stranger", register=False)
    made = world.base / "made"
    world.git(world.code / request.param, "worktree", "add", "-q", "-b", "other", made)
    world.commit(made, {"theirs": "1"})
    staged(world, made)
    shutil.rmtree(folder / "api")
    return made.rename(folder / "api")


def test_a_worktree_in_a_members_place_is_refused(world, usurper):
    assert "another worktree has taken its place" in world.poly("rm", "f", "-y", code=5).stderr


def test_a_worktree_in_a_members_place_comes_back_as_itself(world, usurper):
    before = world.state(usurper)
    world.poly("rm", "f", "-yf")
    world.collect_garbage(*world.code.iterdir())
    world.poly("restore", "f")
    assert world.state(usurper) == before


def test_doctor_does_not_take_it_for_the_member(world, usurper):
    pointer = (usurper / ".git").read_text()
    assert "taken its place" in world.poly("doctor", "--fix", code=1).stdout
    assert (usurper / ".git").read_text() == pointer


def test_a_clone_in_a_members_place_comes_back_untouched(world, folder):
    shutil.rmtree(folder / "api")
    world.git(folder, "clone", "-q", world.remote("web"), "api")
    write(folder / "api/work")
    world.poly("rm", "f", "-yf")
    world.sweep()
    world.poly("restore", "f")
    assert world.status(folder / "api") == "?? work"
