"""`commit`, `sync` and `push` act only on the set's own branch."""

import pytest

from support.world import script, write

COMMANDS = [["commit", "--set", "f", "-a", "-m", "message"], ["sync", "f"], ["push", "f"]]


@pytest.mark.parametrize("command", COMMANDS, ids=lambda command: command[0])
def test_a_branch_that_was_switched_to_is_refused(world, member, command):
    world.upstream("api", {"hotfix": "1"}, "release")
    world.git(member, "fetch", "-q")
    world.git(member, "switch", "-q", "release")
    tip = world.commit(member, {"tried": "1"})
    if command[0] == "commit":
        write(member / "README", "edited")
    assert "not on the set's branch 'f'" in world.poly(*command, code=5).stderr
    assert world.head(member) == tip


def test_deleting_the_sets_branch_does_not_make_another_its_own(world, member):
    world.git(member, "switch", "-qc", "release")
    world.git(member, "branch", "-qD", "f")
    assert world.repos_in("status", "f")["api"]["drifted"]


def test_a_renamed_branch_is_the_sets_own(world, member):
    world.commit(member, {"mine": "1"})
    world.git(member, "branch", "-m", "g")
    assert not world.repos_in("status", "f")["api"]["drifted"]
    world.poly("push", "f")
    assert world.branches(world.remote("api")) == ["g", "main"]


def test_the_way_back_names_a_branch_that_was_renamed_and_then_left(world, member):
    world.git(member, "branch", "-m", "g")
    world.git(member, "switch", "-qc", "other")
    assert world.next_step("f").endswith(" g")


def test_hand_made_worktrees_on_the_default_branch_are_no_set(world):
    for clone in world.pair():
        world.git(clone, "switch", "-qc", "work")
        world.git(clone, "worktree", "add", "-q", world.base / "trees" / clone.name, "main")
    assert world.json("list")["sets"] == []


def test_a_git_hook_that_calls_git_poly_is_refused_and_does_not_hang(world, member):
    script(world.code / "api/.git/hooks/post-commit", f"git poly push 2> {world.base}/said")
    write(member / "README", "edited")
    world.poly("commit", "--set", "f", "-a", "-m", "message")
    assert "running this hook" in (world.base / "said").read_text()


def test_a_git_that_is_too_old_is_refused_before_anything_is_made(world):
    clone = world.repo("api")
    real = (world.bin / "git").resolve()
    (world.bin / "git").unlink()
    script(
        world.bin / "git", f'[ "$1" = version ] && exec echo git version 2.34.1\nexec {real} "$@"'
    )
    assert "2.34 is too old" in world.run("git-poly", "new", "f", "--no-launch", code=3).stderr
    assert world.branches(clone) == ["main"]
