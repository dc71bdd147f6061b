import json

import pytest

from gitpolytree.errors import UsageError
from gitpolytree.ops.prune import parse_age

from support.removal import trashed, verdict
from support.world import linux_only, write


def test_a_set_is_finished_only_when_every_member_is(world):
    for name in ("api", "web", "docs"):
        world.repo(name)
    folder = world.new("f")
    for name in ("api", "web"):
        world.commit(folder / name, {"x": "1"})
    world.land("api", "f")
    assert verdict(world) == (False, "not merged in web")
    world.land("web", "f")
    write(folder / "docs/draft")
    assert verdict(world) == (False, "docs: 1 untracked (draft)")
    (folder / "docs/draft").unlink()
    world.poly("prune", code=2)
    assert world.poly("prune", "-y").stdout == "f  removed  merged in api and web\n"


def test_emptying_the_trash_shows_what_is_only_there_and_asks(world):
    api, _ = world.pair()
    folder = world.new("f")
    write(folder / "web/notes.log")
    write(folder / "plan.md")
    world.commit(folder / "api", {"x": "1"})
    world.poly("rm", "f", "-y")
    world.git(api, "branch", "-D", "f")
    shown = world.poly("prune", "--trash", code=2).stdout
    assert shown.splitlines()[1:] == ["  api: 1 commit", "  web: notes.log", "  plan.md"]
    world.poly("prune", "--trash", "-n")
    assert "notes.log" in trashed(world, "web")
    world.poly("prune", "--trash", "-y")
    assert world.json("restore", "--list")["sets"] == []


@pytest.mark.parametrize(
    ("age", "seconds"),
    [
        ("30s", 30),
        ("5m", 300),
        ("12H", 43200),
        (" 14d ", 14 * 86400),
        ("2", 172800),
        ("2 weeks", 1209600),
        ("1.month.ago", 2592000),
    ],
)
def test_an_age_is_read_as_seconds(age, seconds):
    assert parse_age(age) == seconds


@pytest.mark.parametrize("age", ["", "d", "-1d", "3 fortnights"])
def test_anything_else_is_not_an_age(age):
    with pytest.raises(UsageError):
        parse_age(age)


@pytest.mark.parametrize("flag", ["--pushed", "--keep-branch", "--no-fetch"])
def test_a_flag_for_sets_is_an_error_with_trash(world, flag):
    assert flag in world.poly("prune", "--trash", flag, code=2).stderr


def test_a_dry_run_settles_nothing(world, folder):
    record = json.loads((world.root / ".poly/sets/f/record.json").read_text())
    unfinished = {"format": 1, "operation": "remove", "record": record, "details": {"entry": "x"}}
    journal = write(world.root / ".poly/journal/f.json", json.dumps(unfinished))
    world.poly("prune", "-n")
    assert journal.exists()


def test_a_very_deep_folder_can_be_deleted(world, folder):
    world.run("mkdir", "-p", "node_modules/" + "a/" * 1200, cwd=folder / "api")
    world.poly("rm", "f", "-y")
    world.poly("prune", "--trash", "-y")
    assert world.json("restore", "--list")["sets"] == []


@pytest.fixture
def partly_deleted(world, folder):
    """A mount point cannot be deleted, and nor can the files that a container left to root."""
    write(folder / "api/stuck.log/file")
    world.poly("rm", "f", "-y")
    (stuck,) = world.root.glob(".poly/trash/*/files/api/stuck.log")
    steps = 'mount -t tmpfs none "$0" && git poly prune --trash -y'
    return world.run("unshare", "-rm", "sh", "-c", steps, stuck, code=1)


@linux_only
def test_what_could_not_be_deleted_stays_listed(world, partly_deleted):
    assert "stuck.log" in partly_deleted.stderr
    assert "partly deleted" in world.poly("restore", "--list").stdout
    world.poly("prune", "--trash", "-y")
    assert world.json("restore", "--list")["sets"] == []


@linux_only
def test_a_partly_deleted_removal_cannot_be_restored(world, partly_deleted):
    assert "partly deleted" in world.poly("restore", "f", code=5).stderr
