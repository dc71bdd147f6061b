"""Whether a branch counts as merged, as `prune` reports it."""

import pytest

from support.removal import verdict
from support.world import LINES, write


def two_commits(world, member):
    world.commit(member, {"text": LINES.replace("line 5\n", "five\n")})
    world.commit(member, {"text": LINES.replace("line 5\n", "five\n") + "end\n", "blob": b"\0\1"})


def test_a_fresh_set_is_untouched_not_merged(world, member):
    assert verdict(world) == (False, "untouched: it has no commits")


def test_a_fresh_set_does_not_count_as_pushed(world, member):
    assert not verdict(world, "--pushed").removed


def test_an_untouched_set_goes_once_it_is_old_enough(world, member):
    assert not verdict(world, "--older-than", "1h").removed
    assert verdict(world, "--older-than", "0s").removed


@pytest.mark.parametrize(
    "move",
    [["sync"], ["sync", "--merge"], ["run", "git", "pull", "-q", "--rebase", "origin", "main"]],
)
def test_moving_up_to_a_newer_base_is_not_merged(world, member, move):
    world.upstream("api", {"x": "1"})
    world.poly(*move, cwd=member)
    world.upstream("api", {"y": "1"})
    assert verdict(world) == (False, "untouched: it has no commits")


def test_a_commit_and_its_revert_is_not_merged(world, member):
    world.commit(member, {"x": "1"})
    world.git(member, "revert", "--no-edit", "HEAD")
    world.upstream("api", {"y": "1"})
    assert verdict(world) == (False, "not merged in api")


def test_discarded_work_is_not_merged(world, member):
    world.commit(member, {"x": "1"})
    world.upstream("api", {"y": "1"})
    world.git(member, "fetch", "-q")
    world.git(member, "reset", "-q", "--hard", "origin/main")
    assert not verdict(world).removed


@pytest.mark.parametrize("edited_later", [False, True])
@pytest.mark.parametrize("how", ["squash", "rebase", "no-ff", "ff-only"])
def test_merged_in_any_way(world, member, how, edited_later):
    two_commits(world, member)
    if how != "ff-only":
        world.upstream("api", {"text": LINES.replace("line 15\n", "more\nlines\n")})
    world.land("api", "f", how)
    if edited_later:
        world.upstream("api", {"text": LINES.replace("line 5\n", "FIVE\n")})
    assert verdict(world) == (True, "merged in api")
    world.poly("prune", "-y")
    assert world.branches(world.code / "api") == ["main"]


@pytest.mark.parametrize(
    "change",
    [
        {"more": "1"},
        {"blob": None},
        {"blob": b"\0\2"},
        {"text": LINES.replace("line 5\n", "five\n")},
        {"text": LINES.replace("line 5\n", "  five\n") + "end\n"},
    ],
    ids=["adds", "deletes", "binary", "takes-back", "indents"],
)
def test_one_more_commit_after_a_squash_is_not_merged(world, member, change):
    two_commits(world, member)
    world.land("api", "f")
    world.commit(member, change)
    assert verdict(world) == (False, "not merged in api")


def test_a_remote_branch_deleted_without_merging(world, member):
    two_commits(world, member)
    world.poly("push", "f")
    assert verdict(world, "--pushed") == (True, "pushed in api")
    world.git(world.remote("api"), "branch", "-D", "f")
    assert not verdict(world).removed
    assert not verdict(world, "--pushed").removed


def test_open_work_on_another_branch_keeps_the_set(world, member):
    two_commits(world, member)
    world.land("api", "f")
    world.git(member, "switch", "-qc", "part-two")
    world.commit(member, {"more": "1"})
    assert verdict(world) == (False, "not merged in api")


def test_work_begun_on_a_tag_is_merged_once_the_default_branch_has_it(world):
    world.git(world.repo("api"), "tag", "v1")
    world.commit(world.new("f", "--base", "v1") / "api", {"fix": "1"})
    assert not verdict(world).removed
    world.land("api", "f")
    assert verdict(world) == (True, "merged in api")


def test_a_base_that_was_merged_and_deleted(world):
    world.repo("api")
    world.upstream("api", {"first": "1"}, "stacked")
    world.commit(world.new("f", "--base", "stacked") / "api", {"second": "1"})
    world.land("api", "f", "no-ff")
    world.git(world.remote("api"), "branch", "-D", "stacked")
    assert verdict(world) == (True, "merged in api")


def test_the_same_edit_at_another_place_is_not_merged(world):
    block = "a\nb\nc\nsize: 2\nd\ne\nf\n"
    world.repo("api", {"config": block + block})
    larger = block.replace("2", "8")
    world.commit(world.new("f") / "api", {"config": block + larger})
    world.upstream("api", {"config": larger + block})
    assert not verdict(world).removed


def test_the_same_lines_in_another_order_are_not_merged(world, member):
    world.commit(member, {"text": f"{LINES}first\nsecond\n"})
    world.upstream("api", {"text": f"{LINES}second\nfirst\n"})
    assert not verdict(world).removed


@pytest.mark.parametrize("edited_later", [False, True])
def test_a_change_that_is_made_again_after_landing_is_not_merged(world, member, edited_later):
    for value in ("on", "off"):
        world.commit(member, {"flag": value})
    world.upstream("api", {"other": "1"})
    world.land("api", "f", "rebase")
    if edited_later:
        world.upstream("api", {"flag": "auto"})
    world.commit(member, {"flag": "on"})
    assert not verdict(world).removed


def test_a_squash_that_was_reverted_is_not_merged(world, member):
    two_commits(world, member)
    world.land("api", "f")
    world.upstream("api", {"text": LINES, "blob": None})
    assert not verdict(world).removed


@pytest.mark.parametrize("driver", ["keep", "union"])
def test_no_merge_driver_has_a_say(world, member, driver):
    world.config("merge.keep.driver", "true")
    write(world.code / "api/.git/info/attributes", f"* merge={driver}\n")
    world.commit(member, {"text": LINES.replace("line 5\n", "")})
    world.upstream("api", {"text": LINES.replace("line 5\n", "theirs\n")})
    assert not verdict(world).removed


def test_a_change_of_mode_counts(world, member):
    world.commit(member, {"text": LINES + "end\n"})
    world.land("api", "f")
    (member / "text").chmod(0o755)
    world.git(member, "commit", "-qam", "make it a program")
    assert not verdict(world).removed


def test_a_squash_is_found_among_many_commits_to_one_file(world, member):
    world.commit(member, {"text": LINES.replace("line 5\n", "line five\n")})
    seed = world.teammate("api")
    for number in range(45):
        world.commit(seed, {"text": LINES.replace("line 25\n", f"version {number}\n")})
    world.git(seed, "push", "-q", "origin", "main")
    world.land("api", "f")
    world.upstream("api", {"text": LINES.replace("line 5\n", "FIVE\n")})
    assert verdict(world).removed


def test_a_squash_with_a_reviewers_commit_is_merged(world, member):
    world.commit(member, {"README": "mine\n"})
    world.poly("push", "f")
    world.upstream("api", {"README": "mine, reviewed\n"}, "f")
    world.poly("status", "f", "--fetch")
    world.upstream("api", {"README": "mine, reviewed\n"})
    world.git(world.remote("api"), "branch", "-D", "f")
    assert verdict(world).removed
