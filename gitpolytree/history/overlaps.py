"""Other sets that change the same files as a member does."""

import hashlib
import os
from collections.abc import Sequence
from typing import NamedTuple

from gitpolytree import files
from gitpolytree.git import objects, status, trees
from gitpolytree.history import overview, own_work
from gitpolytree.history.overview import MemberOverview
from gitpolytree.history.own_work_types import OwnWork, Progress
from gitpolytree.sets import member_state
from gitpolytree.sets.member_state import MemberState
from gitpolytree.sets.model import Health, Member, Record

_MOST_PATHS_TO_READ = 100


class Overlap(NamedTuple):
    set_name: str
    paths: list[str]


class Rival(NamedTuple):
    """Another set's member of the same clone."""

    record: Record
    member: Member


def unrelated_sets(record: Record, every_set: Sequence[Record]) -> list[Record]:
    """The others, but for those that are below or above this one in a stack."""
    parents = {each.name: each.parent for each in (*every_set, record)}

    def below(name: str) -> set[str]:
        found: set[str] = set()
        while (parent := parents.get(name)) and parent not in found:
            found.add(parent)
            name = parent
        return found

    related = {record.name, *below(record.name)}
    return [
        each
        for each in every_set
        if each.name not in related and record.name not in below(each.name)
    ]


def find(row: MemberOverview, other_sets: Sequence[Record]) -> list[Overlap]:
    rivals = [
        Rival(record, member)
        for record in other_sets
        for member in record.writable
        if member.clone == row.member.clone
    ]
    ours = _changed_paths(row.state, row.work) if rivals else set()
    if not ours:
        return []

    found = []
    for record, member in _suspects(row.member, rivals, ours):
        state = member_state.read(record, member)
        if state.health is Health.OK and (tip := overview.tip_of(state)):
            theirs = _changed_paths(state, own_work.measure(record, member, tip))
            if shared := ours & theirs:
                found.append(Overlap(record.name, sorted(shared)))
    return found


def _changed_paths(state: MemberState, work: OwnWork) -> set[str]:
    git, changes = state.member.git, state.changes
    paths = set(changes.tracked)
    has_folders = any(path.endswith("/") for path in changes.untracked)
    paths.update(status.untracked(git) if has_folders else changes.untracked)
    if work.start and work.progress is Progress.OPEN:
        paths.update(trees.changes(git, work.start, work.tip))
    return paths


def _suspects(member: Member, rivals: list[Rival], paths: set[str]) -> list[Rival]:
    """Only those in which one of these files is not as their base had it.

    Reading a few files is much quicker than starting git in each of a hundred worktrees.
    """
    if len(rivals) < 3 or len(paths) > _MOST_PATHS_TO_READ:
        return rivals
    starts = {rival.member.base_commit for rival in rivals}
    wanted = [f"{start}:{path}" for start in starts for path in paths]
    blobs = dict(zip(wanted, objects.ids_of(member.clone_git, wanted), strict=True))

    def differs(rival: Member, path: str) -> bool:
        blob = blobs[f"{rival.base_commit}:{path}"]
        content = files.read_bytes(f"{rival.path}/{path}") if _is_plain(rival, path) else None
        if blob is None or content is None:
            return blob is not None or os.path.lexists(f"{rival.path}/{path}")
        algorithm = hashlib.sha1 if len(blob) == 40 else hashlib.sha256
        return algorithm(b"blob %d\0" % len(content) + content).hexdigest() != blob

    return [rival for rival in rivals if any(differs(rival.member, path) for path in paths)]


def _is_plain(member: Member, path: str) -> bool:
    return os.path.isfile(f"{member.path}/{path}")
