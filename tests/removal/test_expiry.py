"""What leaves the trash with time, and what never does."""

import os

from support.removal import trashed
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
    member = world.new("f") / "api"
    write(member / "app/.env", "edited")
    write(member / "node_modules/p/index.js")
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
    assert trashed(world) == ["app/.env", "book", "mode", "vendor/node_modules/patch"]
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
