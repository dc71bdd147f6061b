"""What leaves the trash with time, and what never does."""

import os

import pytest

from support.removal import expire, trashed, unique
from support.world import tree, until, write


def test_only_what_can_be_rebuilt_expires(world):
    files = {
        "src/same": "1",
        "mode": "1",
        "book": "cell\n",
        ".gitattributes": "book filter=strip\n",
        "vendor/node_modules/tracked": "1",
    }
    api = world.repo("api", files)
    world.git(api, "config", "filter.strip.clean", "grep -v output")
    write(api / ".env")
    write(api / "app/.env")
    world.config("poly.install", "mkdir -p node_modules/p && touch node_modules/p/index.js")
    member = world.new("f") / "api"
    write(member / "app/.env", "edited")
    write(member / "vendor/node_modules/patch")
    write(member / "book", "cell\noutput\n")  # git calls this unchanged
    world.git(member, "add", "book")
    (member / "mode").chmod(0o600)
    before = {
        path: facts for path, facts in tree(member).items() if not path.startswith("node_modules")
    }
    world.poly("rm", "f", "-y")
    world.sweep(days=1)
    assert "src/same" in trashed(world)
    world.sweep()
    assert trashed(world) == [".env", "app/.env", "book", "mode", "vendor/node_modules/patch"]
    world.poly("restore", "f")
    assert tree(member) == before
    assert world.status(member) == ""


def test_an_entry_with_nothing_of_its_own_goes_in_the_background(world):
    world.pair()
    world.config("poly.trashDays", "0")
    world.new("f", "-r", "api", "--ref", "web")
    world.poly("link", "f", "--print")
    world.poly("rm", "f", "-y")
    until(lambda: os.listdir(world.root / ".poly/trash") == [])


def test_a_copied_file_comes_back_as_it_was_though_the_clones_has_changed(world):
    original = write(world.repo("api") / ".env", "KEY=old\n")
    member = world.new("f") / "api"
    write(member / "notes.log")
    expire(world)
    write(original, "KEY=new\n")
    world.poly("restore", "f")
    assert (member / ".env").read_text() == "KEY=old\n"


def test_a_copy_that_equals_the_clones_does_not_keep_an_entry(world):
    write(world.repo("api") / ".env")
    world.new("f")
    expire(world)
    assert world.json("restore", "--list")["sets"] == []


def test_no_later_setting_changes_a_rebuilt_file(world):
    api = world.repo("api", {"text": "one\ntwo\n"})
    member = world.new("f") / "api"
    write(member / "notes.log")
    expire(world)
    assert "text" not in trashed(world)
    write(api / ".git/info/attributes", "text eol=crlf filter=shout\n")
    world.git(api, "config", "filter.shout.smudge", "tr a-z A-Z")
    world.poly("restore", "f")
    assert (member / "text").read_bytes() == b"one\ntwo\n"


@pytest.fixture
def converted(world):
    world.repo("api", {".gitattributes": "text eol=crlf\n", "text": "one\n"})
    return world.new("f") / "api"


def test_a_converted_file_does_not_keep_an_entry(world, converted):
    expire(world)
    assert world.json("restore", "--list")["sets"] == []


def test_a_converted_file_stays_in_an_entry_that_stays(world, converted):
    write(converted / "notes.log")
    expire(world)
    assert trashed(world) == ["notes.log", "text"]


def test_links_and_programs_are_rebuilt_as_they_were(world):
    api = world.repo("api")
    write(api / "run", mode=0o755)
    (api / "link").symlink_to("run")
    world.git(api, "add", ".")
    world.git(api, "commit", "-qm", "more")
    world.git(api, "push", "-q")
    member = world.new("f") / "api"
    write(member / "notes.log")
    before = tree(member)
    expire(world)
    assert trashed(world) == ["notes.log"]
    world.poly("restore", "f")
    assert tree(member) == before


@pytest.mark.parametrize("how", ["squash", "rebase"])
def test_merged_work_and_its_copies_from_before_a_rebase_are_not_unique(world, how):
    api = world.repo("api")
    member = world.new("f") / "api"
    world.commit(member, {"a": "1"}, "first")
    world.commit(member, {"b": "1"}, "second")
    world.upstream("api", {"c": "1"})
    world.git(member, "pull", "-q", "--rebase", "origin", "main")
    world.land("api", "f", how)
    world.poly("prune", "-y")
    assert world.branches(api) == ["main"]
    assert unique(world) == []


def test_a_commit_that_was_dropped_before_the_merge_is_unique(world):
    world.repo("api")
    member = world.new("f") / "api"
    world.commit(member, {"a": "1"}, "kept")
    world.commit(member, {"b": "1"}, "dropped")
    world.git(member, "reset", "-q", "--hard", "HEAD~")
    world.land("api", "f")
    world.poly("prune", "-y")
    assert unique(world) == ["api: 1 commit"]


def test_checkpoints_neither_keep_an_entry_nor_stay_in_one(world):
    world.repo("api")
    world.new("clean")
    write(world.new("f") / "api/notes.log")
    for name in ("clean", "f"):
        write(world.root / ".poly/sets" / name / "checkpoints/old")
        write(world.root / ".poly/sets" / name / "members/api/checkpoints/files/old")
    world.poly("rm", "clean", "f", "-y")
    world.sweep()
    assert [each["name"] for each in world.json("restore", "--list")["sets"]] == ["f"]
    assert list(world.root.glob(".poly/trash/**/checkpoints")) == []


def test_the_sweeper_expires_the_checkpoints_of_a_live_set(direct):
    world = direct.world
    world.repo("api")
    member = world.new("f") / "api"
    write(member / "work", "old")
    old = direct.checkpoint("f")
    write(member / "work", "newer")
    direct.checkpoint("f")
    world.sweep()
    (found,) = world.json("undo", "f", "--list")["sets"]
    assert old not in [each["id"] for each in found["checkpoints"]]
