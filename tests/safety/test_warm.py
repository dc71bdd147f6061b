"""A checkout from the trash must equal a fresh one, and cost the removed set nothing."""

import os
import shutil

import pytest

from support.world import linux_only, script, tree, write

pytestmark = linux_only
FILES = {
    f"{top}/{sub}/file{n}.txt": f"{top} {n}\n" for top in "abc" for sub in "xy" for n in range(45)
}


@pytest.fixture
def old(world):
    world.repo("api", FILES)
    return world.new("old") / "api"


def inodes(member):
    return {
        top: (member / top / "y/file0.txt").stat().st_ino
        for top in "abc"
        if (member / top / "y").exists()
    }


def renew(world, old, **options):
    """Remove the old set, make a new one, and return the folders that were reused."""
    before = world.state(old)
    numbers = inodes(old)

    world.poly("rm", "old", "-yf")
    member = world.new("new", **options) / "api"
    world.git(
        world.code / "api",
        "worktree",
        "add",
        "-q",
        "--detach",
        world.base / "fresh",
        "origin/main",
        **options,
    )
    assert tree(member) == tree(world.base / "fresh")
    assert world.status(member) == ""
    reused = "".join(top for top, inode in inodes(member).items() if numbers.get(top) == inode)
    for path in member.glob("*/*/*"):
        path.write_text("the new set's own work")
    world.git(world.code / "api", "config", "--unset", "core.autocrlf", code=None)
    world.poly("restore", "old")
    assert world.state(old) == before
    return reused


def test_untouched_folders_are_reused_and_the_difference_is_checked_out(world, old):
    world.upstream("api", {"a/x/file1.txt": "new\n", "b/x/file1.txt": None, "d/file": "1"})
    assert renew(world, old) == "abc"


def test_nothing_of_the_old_set_comes_along(world, old):
    write(old / "a/x/secret.log")
    write(old / "a/x/file1.txt", "a 9\n")
    (old / "b/x/file1.txt").chmod(0o600)
    os.link(old / "b/x/file2.txt", world.base / "link")
    world.commit(old, {"c/y/file1.txt": "committed\n"})
    assert renew(world, old) == "ab"


def test_old_folders_that_were_moved_in_are_not_taken_for_ours(world):
    notes = write(world.base / "notes/y/file0.txt", "older than the checkout").parents[1]
    world.repo("api", FILES)
    old = world.new("old") / "api"
    shutil.rmtree(old / "a")
    notes.rename(old / "a")
    (old / "b").rename(old / "moved")
    assert renew(world, old) == "c"


@pytest.mark.parametrize("change", ["attributes", "autocrlf", "umask", "sparse"])
def test_whatever_changes_a_checkout_makes_it_start_afresh(world, old, change):
    api = world.code / "api"
    if change == "attributes":
        world.upstream("api", {".gitattributes": "*.txt text eol=crlf\n"})
        world.git(api, "fetch", "-q")
    elif change == "autocrlf":
        world.git(api, "config", "core.autocrlf", "true")
    elif change == "sparse":
        world.git(api, "sparse-checkout", "set", "a")
    assert renew(world, old, umask=0o077 if change == "umask" else -1) == ""


def test_filtered_files_are_checked_out_again(world):
    api = world.repo("api", FILES | {".gitattributes": "a/y/file0.txt filter=stamp\n"})
    write(world.base / "stamp", "one\n")
    world.git(api, "config", "filter.stamp.smudge", f"cat - {world.base}/stamp")
    world.git(api, "config", "filter.stamp.clean", "head -1")
    old = world.new("old") / "api"
    write(world.base / "stamp", "two\n")
    assert renew(world, old) == "bc"


@pytest.mark.parametrize("change", ["same size", "deleted", "untracked", "hidden", "committed"])
def test_rm_sees_a_change_made_in_the_second_of_the_checkout(world, change):
    edit = "echo a 9 > a/x/file1.txt"
    commands = {
        "same size": edit,
        "deleted": "rm a/x/file1.txt",
        "untracked": "touch a/x/new",
        "hidden": f"git update-index --assume-unchanged a/x/file1.txt; {edit}",
        "committed": "git update-ref --no-deref HEAD $(git commit-tree -m x HEAD^{tree})",
    }
    script(world.repo("api", FILES) / ".git/hooks/post-checkout", commands[change])
    world.new("f")
    world.poly("rm", "f", "-y", code=5)


def test_a_process_that_still_stands_there_keeps_its_files(world, old):
    with world.start("sleep", "60", cwd=old / "a/x") as child:
        assert renew(world, old) == ""
        child.kill()
