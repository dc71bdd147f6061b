"""Where a member's own work starts, as status, diff, sync and push all have to see it."""

import shutil

import pytest

from support.world import write


def changed(world):
    return world.poly("diff", "f", "--name-only").stdout.split()


def status(world):
    return world.repos_in("status", "f", "--fetch")["api"]


@pytest.fixture
def child(world):
    """A member with one commit, on the branch `parent`, which has two."""
    world.repo("api")
    world.upstream("api", {"parent": "1"}, "parent")
    world.upstream("api", {"parent": "2", "mistake": "1"}, "parent")
    made = world.new("f", "--base", "parent") / "api"
    world.commit(made, {"mine": "1"}, "mine")
    return made


def squash_and_delete_parent(world):
    seed = world.teammate("api")
    world.git(seed, "merge", "-q", "--squash", "origin/parent")
    world.git(seed, "commit", "-qm", "squashed")
    world.git(seed, "push", "-q", "origin", "main", ":parent")


def amend_parent(world):
    world.rewind("api", "parent")
    world.upstream("api", {"parent": "3"}, "parent")


@pytest.mark.parametrize("event", [amend_parent, squash_and_delete_parent])
class TestAfterTheParentIsRewritten:
    @pytest.fixture(autouse=True)
    def happened(self, world, child, event):
        event(world)

    def test_status_counts_only_our_commit(self, world):
        found = status(world)
        assert found["ahead"] == 1
        assert found["conflicts"] == []

    def test_diff_shows_only_our_change(self, world):
        status(world)
        assert changed(world) == ["api/mine"]

    def test_sync_replays_only_our_commit(self, world, child):
        base = world.repos_in("sync", "f")["api"]["base"]
        assert world.subjects(child, f"{base}..") == ["mine"]


def test_a_merged_parent_gives_way_in_every_output(world, child):
    squash_and_delete_parent(world)
    assert status(world)["base"] == "origin/main"
    assert world.repos_in("paths", "f")["api"]["base"] == "origin/main"


def test_a_parent_that_was_deleted_unmerged_stops_sync(world, child):
    world.git(world.remote("api"), "branch", "-D", "parent")
    assert "origin/parent is gone" in world.poly("sync", "f", code=5).stderr
    assert (child / "parent").exists()
    assert world.next_step("f") == "git poly sync f -r api --onto BASE"


def test_onto_follows_a_parent_that_was_renamed(world, child):
    world.git(world.remote("api"), "branch", "-m", "parent", "renamed")
    world.poly("sync", "f", "--onto", "renamed")
    assert status(world)["base"] == "origin/renamed"
    assert changed(world) == ["api/mine"]


def test_onto_moves_only_our_commits_and_names_the_rest(world, child):
    output = world.poly("sync", "f", "--onto", "main").stdout
    assert world.subjects(child, "origin/main..") == ["mine"]
    assert output.count(" upstream\n") == 2


def test_onto_the_sets_own_branch_is_refused(world, child):
    assert "own branch" in world.poly("sync", "f", "--onto", "f", code=2).stderr


@pytest.mark.parametrize("arrival", ["at the start", "by a rebase by hand", "with --existing"])
def test_a_commit_that_the_base_dropped_leaves_the_branch(world, arrival):
    clone = world.repo("api")
    if arrival == "by a rebase by hand":
        member = world.new("f") / "api"
    world.upstream("api", {"leak": "secret"})
    if arrival == "at the start":
        member = world.new("f") / "api"
    elif arrival == "with --existing":
        world.git(clone, "fetch", "-q")
        world.git(clone, "branch", "--no-track", "f", "origin/main")
        world.rewind("api")
        member = world.new("f", "--existing") / "api"
    world.commit(member, {"mine": "1"}, "mine")
    if arrival == "by a rebase by hand":
        world.git(member, "pull", "-q", "--rebase", "origin", "main")
    if arrival != "with --existing":
        world.rewind("api")

    world.poly("sync", "f")
    assert world.subjects(member, "HEAD") == ["mine", "start"]


def test_push_does_not_republish_what_the_base_dropped(world, child):
    world.rewind("api", "parent")
    status(world)
    assert "git poly sync f" in world.poly("push", "f", code=5).stderr


def test_a_merge_also_takes_out_what_the_base_dropped(world, child):
    world.rewind("api", "parent")
    assert "stay in the branch's history" in world.poly("sync", "f", "--merge").stdout
    assert not (child / "mistake").exists()
    assert changed(world) == ["api/mine"]


def test_our_own_commit_stays_when_the_base_takes_it_out_again(world, member):
    world.commit(member, {"mine": "1"})
    world.git(member, "push", "-q", "origin", "f:main")
    world.rewind("api")
    world.poly("sync", "f")
    assert changed(world) == ["api/mine"]


@pytest.mark.parametrize("how", [[], ["--merge"]])
def test_work_goes_on_after_a_squash(world, member, how):
    for version in "12":
        world.commit(member, {"README": version})
    world.land("api", "f")
    world.commit(member, {"README": "3"})
    assert status(world)["ahead"] == 1
    world.poly("sync", "f", *how)
    assert world.git(member, "diff", "--name-only", "origin/main") == "README"


def test_a_shallow_fetch_does_not_hide_the_start(world):
    clone = world.repo("api", clone=["--depth=1"])
    member = world.new("f") / "api"
    world.commit(member, {"mine": "1"})
    for version in "12":
        world.upstream("api", {"other": version})
    world.git(clone, "fetch", "-q", "--depth=1")
    assert changed(world) == ["api/mine"]
    world.poly("sync", "f")
    assert (member / "other").read_text() == "2"


def test_a_default_branch_that_was_renamed_is_followed(world, member):
    world.commit(member, {"mine": "1"})
    world.git(world.remote("api"), "branch", "-m", "main", "trunk")
    assert world.repos_in("sync", "f")["api"]["base"] == "origin/trunk"


def test_looking_adds_no_object_to_the_clone(world, member):
    world.commit(member, {"README": "mine"})
    world.upstream("api", {"README": "theirs"})
    world.git(member, "fetch", "-q")
    write(member / "untracked")
    before = world.git(member, "count-objects")
    assert world.repos_in("status", "f")["api"]["conflicts"] == ["README"]
    world.poly("diff", "f")
    assert world.git(member, "count-objects") == before


def test_a_discovered_set_keeps_the_base_that_onto_gave_it(world):
    for clone in world.pair():
        world.upstream(clone.name, {"dev": "1"}, "dev")
        world.git(clone, "worktree", "add", "-q", "-b", "f", world.base / "trees" / clone.name)
    world.poly("sync", "f", "--onto", "dev")
    assert status(world)["base"] == "origin/dev"


def test_an_unreachable_remote_changes_nothing(world, child):
    before = world.state(child)
    shutil.rmtree(world.remote("api"))
    assert "Nothing was changed" in world.poly("sync", "f", code=4).stderr
    assert world.state(child) == before


def test_a_set_is_not_described_by_a_merge_commit(world, member):
    world.commit(member, {"mine": "1"}, "my feature")
    world.upstream("api", {"other": "1"})
    world.poly("sync", "f", "--merge")
    assert "my feature" in world.poly("list").stdout
