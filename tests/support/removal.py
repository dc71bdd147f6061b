"""What `prune` would decide, and what the trash holds."""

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
