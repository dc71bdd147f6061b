"""What is written in a set's place after it has gone."""

import json
import os

import pytest

from support.removal import editing_entry, expire
from support.world import write


@pytest.mark.parametrize("path", ["api/node_modules/.vite/a", "web/deep/server.log", ".DS_Store"])
def test_leftovers_are_moved_aside_and_named(world, folder, path):
    world.poly("rm", "f", "-y")
    write(folder / path)
    assert "~/polytree/.poly/sets/f/leftovers/" in world.poly("restore", "f").stderr
    assert len(list(world.root.glob(f".poly/sets/f/leftovers/*/f/{path}"))) == 1
    assert (folder / "api/README").exists()


def test_leftovers_do_not_block_one_member(world, folder):
    world.poly("rm", "f", "-r", "web", "-y")
    write(folder / "web/server.log")
    world.poly("restore", "f")
    assert (folder / "web/README").exists()


def test_the_ignore_rules_still_count_after_they_have_expired(world, folder):
    write(folder / "notes")
    expire(world)
    write(folder / "api/server.log")
    world.poly("restore", "f")


def test_anything_else_is_in_the_way(world, folder):
    world.poly("rm", "f", "-y")
    write(folder / "api/server.log")
    write(folder / "api/src/mine.py")
    assert "api/src/mine.py is in the way" in world.poly("restore", "f", code=5).stderr
    assert (folder / "api/server.log").exists()


def test_a_dry_run_moves_nothing(world, folder):
    world.poly("rm", "f", "-y")
    log = write(folder / "api/server.log")
    world.poly("restore", "f", "-n")
    assert log.exists()


def test_leftovers_do_not_block_the_undoing_of_half_a_removal(world, folder):
    record = json.loads((world.root / ".poly/sets/f/record.json").read_text())
    world.poly("rm", "f", "-y", "--keep-branch")
    with editing_entry(world) as entry:
        entry["phase"] = "leaving"
    (name,) = os.listdir(world.root / ".poly/trash")
    journal = {"format": 1, "operation": "remove", "record": record, "details": {"entry": name}}
    write(world.root / ".poly/journal/f.json", json.dumps(journal))
    write(folder / "api/server.log")
    assert "undid an interrupted removal" in world.poly("doctor", "--fix").stderr
    assert world.git(folder / "api", "status", "-sb") == "## f"
