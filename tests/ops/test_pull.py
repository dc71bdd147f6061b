import shlex
import shutil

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


def test_it_names_a_repo_that_has_the_branch_with_a_command_that_works(world, member):
    world.repo("extra")
    theirs = world.upstream("extra", {"page": "1"}, "f")
    note = world.poly("pull", "f").stderr
    assert "'f' is also in extra" in note
    world.run(*shlex.split(note.partition("to take it in: ")[2]))
    assert world.head(member.parent / "extra") == theirs


def test_another_repo_that_is_offline_does_not_stop_it(world, member):
    world.repo("extra")
    shutil.rmtree(world.remote("extra"))
    assert "extra" not in world.poly("pull", "f").stderr


class TestSyncBeginsWithIt:
    @pytest.fixture(autouse=True)
    def both_have_moved(self, world, member):
        world.upstream("api", {"theirs": "1"}, "f")
        world.upstream("api", {"base": "1"})
        world.git(member, "fetch", "-q")

    def test_it_takes_in_both_and_can_be_pushed(self, world, member):
        assert "pulled origin/f first" in world.poly("sync", "f").stdout
        assert world.repos_in("push", "f")["api"]["action"] == "update"
        assert (member / "base").exists()

    def test_a_dry_run_names_both(self, world):
        assert "then sync with origin/main" in world.poly("sync", "f", "-n").stdout

    def test_one_undo_takes_back_both(self, world, member):
        before = world.state(member)
        world.poly("sync", "f")
        world.poly("undo", "f")
        assert world.state(member) == before

    def test_after_a_conflict_in_the_pull_it_goes_on_to_the_base(self, world, member):
        world.commit(member, {"theirs": "mine"})
        world.poly("sync", "f", code=5)
        write(member / "theirs", "both")
        world.git(member, "add", "theirs")
        world.poly("sync", "f", "--continue")
        assert (member / "base").exists()

    @pytest.mark.parametrize("conflicting", ["theirs", "base"])
    def test_abort_takes_back_both(self, world, member, conflicting):
        world.commit(member, {conflicting: "mine"})
        before = world.state(member)
        world.poly("sync", "f", code=5)
        world.poly("sync", "f", "--abort")
        assert world.state(member) == before

    def test_what_stands_in_the_way_of_the_base_is_found_before_the_pull(self, world, member):
        world.upstream("api", {".env": "theirs"})
        write(member / ".env", "mine")
        before = world.head(member)
        world.poly("sync", "f", code=5)
        assert world.head(member) == before

    def test_onto_holds_after_the_pull(self, world, member):
        world.upstream("api", {"release": "1"}, "rel")
        assert (
            world.repos_in("sync", "f", "-r", "api", "--onto", "rel")["api"]["base"] == "origin/rel"
        )
        assert (member / "theirs").exists()
