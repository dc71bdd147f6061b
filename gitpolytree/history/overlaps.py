"""Other sets that change the same files as a member does."""

import threading
from collections.abc import Sequence
from typing import NamedTuple

from gitpolytree.git import head, layout, objects, refs, status, trees
from gitpolytree.history import overview, own_work
from gitpolytree.history.overview import MemberOverview
from gitpolytree.history.own_work_types import OwnWork, Progress
from gitpolytree.sets import member_state
from gitpolytree.sets.member_state import MemberState
from gitpolytree.sets.model import Health, Member, Record

_MOST_PATHS_TO_READ = 100

# Threads that each read hundreds of small files spend longer taking turns than reading.
_reading_files = threading.Lock()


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

    quick = _without_starting_git(row.member, rivals, ours)
    found = []
    for rival in rivals:
        name = rival.record.name
        shared = quick[name] if name in quick else ours & _paths_of(rival)
        if shared:
            found.append(Overlap(name, sorted(shared)))
    return found


def _paths_of(rival: Rival) -> set[str]:
    state = member_state.read(rival.record, rival.member)
    if state.health is Health.OK and (tip := overview.tip_of(state)):
        return _changed_paths(state, own_work.measure(rival.record, rival.member, tip))
    return set()


def _changed_paths(state: MemberState, work: OwnWork) -> set[str]:
    git, changes = state.member.git, state.changes
    paths = set(changes.tracked)
    has_folders = any(path.endswith("/") for path in changes.untracked)
    paths.update(status.untracked(git) if has_folders else changes.untracked)
    if work.start and work.progress is Progress.OPEN:
        paths.update(trees.changes(git, work.start, work.tip))
    return paths


def _without_starting_git(
    member: Member, rivals: list[Rival], paths: set[str]
) -> dict[str, set[str]]:
    """Which of the paths each set changes, for the sets that have no uncommitted edit to any.

    Reading a few files is much quicker than starting git in each of a hundred worktrees.
    """
    if len(rivals) < 3 or len(paths) > _MOST_PATHS_TO_READ:
        return {}
    with _reading_files:
        works = _work_of_each(member, rivals)
    commits = {commit for _, work in works for commit in (work.start, work.tip) if commit}
    wanted = [f"{commit}:{path}" for commit in commits for path in paths]
    blobs = dict(zip(wanted, objects.ids_of(member.clone_git, wanted), strict=True))

    answers = {}
    with _reading_files:
        for rival, work in works:
            at_tip = {path: blobs[f"{work.tip}:{path}"] for path in paths}
            top = rival.member.path
            if all(objects.is_file_exactly(f"{top}/{path}", at_tip[path]) for path in paths):
                start = work.start if work.start and work.progress is Progress.OPEN else work.tip
                changed = {path for path in paths if blobs[f"{start}:{path}"] != at_tip[path]}
                answers[rival.record.name] = changed
    return answers


def _work_of_each(member: Member, rivals: list[Rival]) -> list[tuple[Rival, OwnWork]]:
    """Of those that are on a branch."""
    git_dirs = layout.registrations(member.clone)
    on_a_branch = []
    for rival in rivals:
        git_dir = git_dirs.get(rival.member.path)
        if git_dir and (branch := head.branch_of_git_dir(git_dir)):
            on_a_branch.append((rival, f"refs/heads/{branch}"))

    tips = refs.exactly(member.clone_git, [ref for _, ref in on_a_branch])
    known = [(rival, tips[ref]) for rival, ref in on_a_branch if ref in tips]
    works = own_work.measure_each([(rival.record, rival.member, tip) for rival, tip in known])
    return [(rival, work) for (rival, _), work in zip(known, works, strict=True)]
