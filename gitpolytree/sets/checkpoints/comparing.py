"""How two snapshots of one member differ."""

import os

from gitpolytree.git import trees
from gitpolytree.git.handle import Git
from gitpolytree.sets.checkpoints.snapshot import Snapshot
from gitpolytree.sets.model import Member, Record


def reading_git(record: Record, member: Member) -> Git:
    """A handle that also finds the commits which only checkpoints still have."""
    folder = record.paths.member(member.name).checkpoint_objects
    git = member.git.without_hooks()
    return git.borrowing(folder) if os.path.isdir(folder) else git


def paths_between(record: Record, member: Member, now: Snapshot, target: Snapshot) -> set[str]:
    """The paths whose files may differ between the two."""
    paths = set(trees.changes(reading_git(record, member), now.head, target.head))
    for path in (*now.staged, *target.staged):
        if now.staged.get(path) != target.staged.get(path):
            paths.add(path)
    for path in (*now.files, *target.files):
        in_both = path in now.files and path in target.files
        if not in_both or now.files[path] != target.files[path]:
            paths.add(path)
    return paths
