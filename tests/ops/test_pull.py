import pytest

from support.world import write


@pytest.fixture
def member(world, ahead):
    world.poly("push", "f")
    return ahead / "api"


def test_it_fast_forwards(world, member):
    theirs = world.upstream("api", {"theirs": "1"}, "f")
    assert world.next_step("f", "--fetch") == "git poly pull f -r api"
    world.poly("pull", "f")
    assert world.head(member) == theirs


def test_unpushed_commits_go_on_top(world, member):
    theirs = world.upstream("api", {"theirs": "1"}, "f")
    world.commit(member, {"mine": "1"})
    world.poly("pull", "f")
    assert world.head(member, "HEAD^") == theirs


def test_an_unpushed_merge_is_kept(world, member):
    world.upstream("api", {"other": "1"})
    world.poly("sync", "f", "--merge")
    merge = world.head(member)
    world.upstream("api", {"theirs": "1"}, "f")
    world.poly("pull", "f")
    assert world.head(member, "HEAD^") == merge


def test_it_follows_a_force_push_and_names_what_went(world, member):
    world.rewind("api", "f")
    theirs = world.upstream("api", {"x": "amended"}, "f")
    assert "left out" in world.poly("pull", "f").stdout
    assert world.head(member) == theirs


def test_it_does_not_undo_a_rebase(world, member):
    world.upstream("api", {"other": "1"})
    world.poly("sync", "f")
    rebased = world.head(member)
    world.poly("pull", "f")
    assert world.head(member) == rebased


def test_a_conflict_goes_on_with_sync(world, member):
    world.upstream("api", {"x": "theirs"}, "f")
    world.commit(member, {"x": "mine"})
    assert "sync f --continue" in world.poly("pull", "f", code=5).stderr
    write(member / "x", "both")
    world.git(member, "add", "x")
    assert world.repos_in("sync", "f", "--continue")["api"]["base"] == "origin/main"


def test_an_ignored_file_is_not_overwritten(world, member):
    world.upstream("api", {".env": "theirs"}, "f")
    write(member / ".env", "mine")
    world.poly("pull", "f", code=5)
    assert (member / ".env").read_text() == "mine"
