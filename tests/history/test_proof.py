"""What `sync` proves about its result, and what it takes care not to harm on the way."""

import json

import pytest

from support.world import script, write


def resolve(world, member, content="both\n"):
    write(member / "README", content)
    world.git(member, "add", "README")


@pytest.fixture
def conflict(world, member):
    """A sync that has stopped. Returns the commit from before it."""
    tip = world.commit(member, {"README": "mine\n"}, "my only commit")
    world.upstream("api", {"README": "theirs\n"})
    world.poly("sync", "f", code=5)
    return tip


def test_a_commit_that_a_resolution_empties_is_named(world, member, conflict):
    resolve(world, member, "theirs\n")
    assert "my only commit was dropped" in world.poly("sync", "f", "--continue").stdout


def test_a_commit_that_the_base_has_already_is_named(world, member):
    world.commit(member, {"first": "1"})
    world.commit(member, {"second": "1"}, "picked")
    world.upstream("api", {"second": "1"})
    assert "picked was dropped" in world.poly("sync", "f").stdout


def test_a_commit_that_the_base_picked_and_reverted_is_kept(world, member):
    world.commit(member, {"first": "1"})
    world.commit(member, {"second": "1"})
    world.upstream("api", {"first": "1"})
    world.upstream("api", {"first": None})
    world.poly("sync", "f")
    assert (member / "first").exists()


def test_a_rebase_that_is_not_the_three_way_merge_is_put_back(world, member):
    world.commit(member, {"first": "1"})
    world.commit(member, {"shared": "1"})
    world.commit(member, {"shared": None})
    world.upstream("api", {"shared": "1"})
    before = world.state(member)
    assert "three-way merge in shared" in world.poly("sync", "f", code=5).stderr
    assert world.state(member) == before
    assert world.next_step("f") == "git poly sync f --merge"


def test_a_rebase_that_loses_a_commit_is_put_back(world, member):
    world.commit(member, {"README": "mine\n"})
    tip = world.commit(member, {"second": "1"}, "the second")
    world.upstream("api", {"README": "theirs\n"})
    world.poly("sync", "f", code=5)
    write(world.code / "api/.git/worktrees/api/rebase-merge/git-rebase-todo", "")
    resolve(world, member)
    assert "the second was lost" in world.poly("sync", "f", "--continue", code=5).stderr
    assert world.head(member) == tip


def test_a_stop_that_is_no_conflict_is_rolled_back(world, member):
    for name in ("first", "second"):
        world.commit(member, {name: "1"}, name)
    world.upstream("api", {"other": "1"})
    before = world.state(member)
    script(world.code / "api/.git/hooks/prepare-commit-msg", '! grep -q second "$1"')
    assert "Put back as before: api" in world.poly("sync", "f", code=1).stderr
    assert world.state(member) == before


def test_a_branch_that_has_merged_before_is_merged_again(world, member):
    world.commit(member, {"mine": "1"})
    world.upstream("api", {"other": "1"})
    world.poly("sync", "f", "--merge")
    write(member / "mine", "adapted in the merge")
    world.git(member, "commit", "-qa", "--amend", "--no-edit")
    world.upstream("api", {"other": "2"})
    assert "merged and not rebased" in world.poly("sync", "f").stdout
    assert (member / "mine").read_text() == "adapted in the merge"


@pytest.mark.parametrize("pulled", [False, True])
def test_a_branch_that_others_have_pushed_to_is_not_rewritten(world, member, pulled):
    mine = world.commit(member, {"mine": "1"})
    world.poly("push", "f")
    world.upstream("api", {"theirs": "1"}, "f")
    if pulled:
        world.git(member, "pull", "-q")
    world.upstream("api", {"other": "1"})
    assert world.repos_in("sync", "f")["api"]["action"] == "merge"
    assert mine in world.git(member, "rev-list", "HEAD")


def test_an_ignored_file_that_an_earlier_commit_tracked_is_not_harmed(world, member):
    world.commit(member, {"data.log": "by accident", "code": "1"})
    world.commit(member, {"data.log": None})
    write(member / "data.log", "a week of data")
    world.upstream("api", {"other": "1"})
    assert "sync --merge" in world.poly("sync", "f", code=5).stderr
    world.poly("sync", "f", "--merge")
    assert (member / "data.log").read_text() == "a week of data"


@pytest.mark.parametrize(
    ("mine", "theirs"),
    [("x.log/inside", "x.log"), ("x.log", "x.log/inside")],
    ids=["folder", "file"],
)
def test_an_ignored_file_in_the_place_of_a_folder_or_the_reverse(world, member, mine, theirs):
    write(member / mine, "mine")
    world.upstream("api", {theirs: "theirs"})
    world.poly("sync", "f", code=5)
    assert (member / mine).read_text() == "mine"


@pytest.mark.parametrize("flag", ["--assume-unchanged", "--skip-worktree"])
class TestHiddenEdits:
    def test_one_that_the_base_would_overwrite_is_refused(self, world, member, flag):
        world.git(member, "update-index", flag, "text")
        write(member / "text", "hidden")
        world.upstream("api", {"text": "theirs"})
        assert "hidden edits" in world.poly("sync", "f", code=5).stderr

    def test_one_survives_an_abort(self, world, member, conflict, flag):
        world.git(member, "update-index", flag, "text")
        write(member / "text", "hidden")
        world.poly("sync", "f", "--abort")
        assert (member / "text").read_text() == "hidden"
        assert world.status(member) == ""


def test_abort_keeps_a_commit_that_was_made_at_the_conflict(world, member, conflict):
    resolve(world, member)
    made = world.commit(member, {"more": "1"})
    assert "f-aborted" in world.poly("sync", "f", "--abort").stderr
    assert world.head(member) == conflict
    assert world.head(member, "f-aborted") == made


def test_abort_keeps_a_commit_that_was_made_during_the_fetch(world, member):
    world.commit(member, {"README": "mine\n"})
    world.upstream("api", {"README": "theirs\n"})
    commit = f"env -u GIT_DIR git -C {member} commit -q --allow-empty -m meanwhile"
    server = script(world.base / "server", f'{commit} >&2; exec git-upload-pack "$@"')
    world.git(member, "config", "remote.origin.uploadpack", server)
    world.poly("sync", "f", code=5)
    world.poly("sync", "f", "--abort")
    assert world.subjects(member, "HEAD")[0] == "meanwhile"


def test_a_sync_that_the_first_release_stopped_goes_on(world, member):
    start = world.head(member)
    before = world.commit(member, {"README": "mine\n"}, "mine")
    onto = world.upstream("api", {"README": "theirs\n"})
    world.git(member, "pull", "-q", "--rebase", "origin", "main", code=1)
    move = {"name": "api", "branch": "f", "before": before, "onto": onto, "how": "rebase"}
    stored = {"format": 1, "moves": [move | {"old_base": start, "after": None}]}
    write(world.root / ".poly/sets/f/sync.json", json.dumps(stored))
    resolve(world, member)
    assert world.repos_in("sync", "f", "--continue")["api"]["after"] == world.head(member)
    assert world.subjects(member, "origin/main..") == ["mine"]
