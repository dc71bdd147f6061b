"""Restoring after the clone has moved, gone, or forgotten things."""

import shutil
import stat

import pytest

from support.removal import expire
from support.risks import staged
from support.world import need, write


def clone_again_shallow(world):
    shutil.rmtree(world.code / "api")
    world.git(world.code, "clone", "-q", "--depth=1", f"file://{world.remote('api')}", "api")
    return world.code / "api"


@pytest.fixture
def cut_off(world):
    """A shallow clone has replaced the one that the expired work was based on."""
    world.repo("api")
    member = world.new("f") / "api"
    world.commit(member, {"work": "committed"})
    write(member / "notes.log", "ignored")
    expire(world)
    world.upstream("api", {"newer": "1"})
    return clone_again_shallow(world)


def test_nothing_is_written_to_a_clone_that_lacks_the_history(world, cut_off):
    before = world.git(cut_off, "count-objects", "-v")
    assert "history has gone" in world.poly("restore", "f", code=1).stderr
    assert world.branches(cut_off) == ["main"]
    assert world.git(cut_off, "count-objects", "-v") == before


def test_the_files_are_handed_over_in_a_private_folder(world, cut_off):
    said = world.poly("restore", "f", code=1).stderr
    (copy,) = world.root.glob("files-of-f-*")
    assert copy.name in said
    assert (copy / "api/work").read_text() == "committed"
    assert (copy / "api/notes.log").read_text() == "ignored"
    assert stat.S_IMODE(copy.stat().st_mode) == 0o700


def test_a_dry_run_hands_nothing_over(world, cut_off):
    world.poly("restore", "f", "-n", code=1)
    assert list(world.root.glob("files-of-*")) == []


def test_the_entry_stays_and_comes_back_with_the_history(world, cut_off):
    assert "stays in the trash" in world.poly("restore", "f", code=1).stderr
    world.git(cut_off, "fetch", "-q", "--unshallow")
    world.poly("restore", "f")
    assert world.status(world.root / "f/api") == ""


def test_a_reflog_with_lost_history_does_not_corrupt_the_clone(world):
    world.repo("api")
    member = world.new("f") / "api"
    world.commit(member, {"work": "1"})
    world.upstream("api", {"newer": "1"})
    world.git(member, "pull", "-q", "--rebase", "origin", "main")
    world.poly("rm", "f", "-y")
    api = clone_again_shallow(world)
    world.poly("restore", "f")
    world.git(api, "fsck", "--no-dangling")
    world.git(api, "gc", "-q")


@pytest.mark.parametrize("found", ["configured", "nearby", "named to doctor"])
def test_a_clone_that_moved_is_followed(world, found):
    api = world.repo("api")
    member = world.new("f") / "api"
    staged(world, member)
    before = world.state(member)
    world.poly("rm", "f", "-yf")
    moved = api.rename(world.code / "backend" if found == "nearby" else world.base / "api")
    if found == "configured":
        world.git(world.home, "config", "--global", "--replace-all", "poly.repo", moved)
    elif found == "named to doctor":
        world.poly("doctor", "--fix", moved, code=None)
    world.poly("restore", "f")
    assert world.state(member) == before
    assert world.repos_in("list")["api"]["source"] == str(moved)


def test_submodules_follow_the_clone(world):
    world.repo("lib", register=False)
    api = world.repo("api")
    world.add_submodule(api, "lib")
    lib = world.new("f") / "api/lib"
    world.poly("rm", "f", "-y")
    api.rename(world.home / "api")
    world.poly("restore", "f")
    assert world.git(lib, "rev-parse", "--show-toplevel") == str(lib)


def test_lfs_content_outlives_a_prune(world):
    (world.bin / "git-lfs").symlink_to(need("git-lfs"))
    world.git(world.home, "lfs", "install", "--skip-repo")
    api = world.repo("api", {".gitattributes": "*.bin filter=lfs -text\n"})
    member = world.new("f") / "api"
    world.git(member, "switch", "-q", "--detach")
    world.commit(member, {"a.bin": "first"})
    world.commit(member, {"a.bin": "second"})
    write(member / "b.bin", "staged")
    world.git(member, "add", "b.bin")
    write(member / "b.bin", "edited")
    world.poly("rm", "f", "-yf")
    world.git(api, "lfs", "prune")
    world.poly("restore", "f")
    assert world.git(member, "cat-file", "--filters", "HEAD~:a.bin") == "first"
    assert world.git(member, "cat-file", "--filters", ":b.bin") == "staged"
