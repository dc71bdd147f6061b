"""A sync that stands at a conflict, and what people do there with plain git."""

import shutil

import pytest

from support.world import write


def resolve(world, member):
    write(member / "README", "both\n")
    world.git(member, "add", "README")


def stop_at_conflict(world, member, *how, message="mine"):
    tip = world.commit(member, {"README": "mine\n"}, message)
    world.upstream("api", {"README": "theirs\n"})
    world.poly("sync", "f", *how, code=5)
    return tip


@pytest.mark.parametrize("message", ["#13 fix login", "#13 fix login\n\nDetails\n# and more"])
def test_a_message_that_looks_like_a_comment_is_kept(world, member, message):
    stop_at_conflict(world, member, message=message)
    resolve(world, member)
    world.poly("sync", "f", "--continue")
    assert world.git(member, "log", "-1", "--format=%B") == message


def test_it_is_kept_whatever_commit_cleanup_says(world, member):
    world.commit(member, {"mine": "1"}, "#13 fix login\n\nDetails")
    world.config("commit.cleanup", "strip")
    world.upstream("api", {"other": "1"})
    world.poly("sync", "f")
    assert world.subjects(member, "origin/main..") == ["#13 fix login"]


def test_an_amend_of_the_bases_commit_is_named_and_taken_back(world, member, follow_next):
    stop_at_conflict(world, member)
    resolve(world, member)
    world.git(member, "commit", "-q", "--amend", "--no-edit")
    assert "commit --amend" in world.poly("sync", "f", "--continue", code=5).stderr
    follow_next(2)
    assert world.subjects(member, "f") == ["mine", "upstream", "start"]
    assert (member / "README").read_text() == "both\n"


def test_an_amend_of_an_earlier_commit_is_not_called_a_drop(world, member):
    world.commit(member, {"first": "1"}, "first")
    stop_at_conflict(world, member)
    resolve(world, member)
    world.git(member, "commit", "-q", "--amend", "--no-edit")
    assert "mine is part of" in world.poly("sync", "f", "--continue").stdout


def test_a_head_that_was_reset_off_the_base_is_put_back(world, member, follow_next):
    before = stop_at_conflict(world, member)
    world.git(member, "reset", "-q", "--hard", "HEAD^")
    follow_next()
    assert world.head(member) == before


@pytest.mark.parametrize("operation", ["rebase", "merge"])
def test_after_quit_next_begins_again(world, member, follow_next, operation):
    stop_at_conflict(world, member, *(["--merge"] if operation == "merge" else []))
    write(member / "README", "half resolved\n")
    world.git(member, operation, "--quit")
    follow_next(code=5)
    (rescued,) = world.root.glob(".poly/sets/f/members/api/rescued/*/README")
    assert rescued.read_text() == "half resolved\n"
    resolve(world, member)
    follow_next()
    assert world.git(member, "show", "f:README") == "both"


def test_after_quit_abort_returns_to_the_branch(world, member):
    world.commit(member, {"README": "mine\n"})
    before = world.state(member)
    world.upstream("api", {"README": "theirs\n"})
    world.poly("sync", "f", code=5)
    world.git(member, "rebase", "--quit")
    world.poly("sync", "f", "--abort")
    assert world.state(member) == before


def test_next_runs_after_a_rebase_by_hand_was_quit(world, member, follow_next):
    stop_at_conflict(world, member)
    world.poly("sync", "f", "--abort")
    world.git(member, "rebase", "origin/main", code=1)
    world.git(member, "rebase", "--quit")
    follow_next()


def test_undo_takes_back_a_sync_that_began_without_a_checkpoint(world, member):
    """As one that release 0.1 began."""
    world.commit(member, {"README": "mine\n"})
    write(member / "untracked")
    before = world.state(member)
    world.upstream("api", {"README": "theirs\n"})
    world.poly("sync", "f", code=5)
    for folder in list(world.root.glob(".poly/sets/f/**/checkpoints")):
        shutil.rmtree(folder)
    resolve(world, member)
    world.poly("sync", "f", "--continue")
    world.poly("undo", "f")
    assert world.state(member) == before
