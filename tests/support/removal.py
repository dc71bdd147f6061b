"""What `prune` would decide, and what the trash holds."""

import json
from contextlib import contextmanager
from typing import NamedTuple


class Verdict(NamedTuple):
    removed: bool
    reason: str


def verdict(world, *args):
    """Whether the first set would be removed, and why."""
    found = world.json("prune", "-n", *args)["sets"][0]
    return Verdict(found["removed"], found["reason"])


def trashed(world, member="api"):
    (entry,) = (world.root / ".poly/trash").glob("[!.]*")
    found = (entry / "files" / member).rglob("*")
    return sorted(
        str(p.relative_to(entry / "files" / member))
        for p in found
        if p.is_file() and p.name != ".git"
    )


def unique(world):
    """What the newest removal holds that exists nowhere else."""
    return world.json("prune", "--trash", "-n")["sets"][0]["unique"]


def expire(world, name="f"):
    world.poly("rm", name, "-y")
    world.sweep()


@contextmanager
def editing_entry(world):
    """The description of the only removal, which is saved again at the end."""
    (path,) = world.root.glob(".poly/trash/*/entry.json")
    data = json.loads(path.read_text())
    yield data
    path.write_text(json.dumps(data))


@contextmanager
def running(world, *argv, **options):
    with world.start(*argv, **options) as child:
        try:
            yield child
        finally:
            child.kill()
