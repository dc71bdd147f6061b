"""Records and locks."""

import fcntl
import json
import os

import pytest

from gitpolytree.sets.model import Member
from gitpolytree.sets.store import Store

from support.world import script


def test_a_record_survives_being_stored(tmp_path):
    store = Store(str(tmp_path))
    blank = store.blank("it's", "größe")
    clone = os.fsdecode(b"/caf\xe9")
    member = Member("api", clone, blank.paths.worktree("api"), "größe", port=20000)
    record = blank._replace(members=(member,), port_blocks=(20000,))
    store.save(record)
    assert store.load("it's") == record


@pytest.mark.parametrize("damage", ["garbage", "newer", "wrong-shape", "no-time", "wrong-type"])
def test_a_record_that_cannot_be_read_is_reported_and_left(world, damage):
    world.pair()
    folder = world.new("f")
    world.new("other")
    record = world.root / ".poly/sets/f/record.json"
    data = json.loads(record.read_text())
    content = {
        "garbage": "{",
        "newer": json.dumps(data | {"format": 2}),
        "wrong-shape": json.dumps(data | {"members": [1]}),
        "no-time": json.dumps(data | {"created": None}),
        "wrong-type": json.dumps(data | {"team": 7}),
    }
    record.write_text(content[damage])
    for args in (["new", "f", "--no-launch"], ["rm", "f", "-yf"], ["doctor", "--fix"], ["list"]):
        result = world.poly(*args, code=1)
        assert "record.json" in result.stdout + result.stderr
    assert result.stdout.startswith("other ")
    world.poly("prune", "-y", "--older-than", "0")
    assert record.read_text() == content[damage]
    assert (folder / "api/README").exists()


def test_a_hook_that_changes_its_own_set_does_not_hang(world):
    world.pair()
    world.config("poly.preRemove", script(world.base / "hook", 'git poly rm -y "$POLY_SET"'))
    world.new("f")
    assert "locked by the command" in world.poly("rm", "f", "-y", code=1).stderr


def test_a_command_waits_for_the_set_lock(world):
    world.pair()
    folder = world.new("f")
    with open(world.root / ".poly/locks/f") as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)
        child = world.start("git-poly", "rm", "f", "-y")
        assert "waiting" in child.stderr.readline()
        assert folder.exists()
    child.communicate()
    assert child.returncode == 0
