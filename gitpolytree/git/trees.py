"""What commits hold, and how they differ."""

from collections.abc import Container, Iterable, Iterator, Sequence
from typing import NamedTuple

from gitpolytree.git import command
from gitpolytree.git.handle import Git

FILE_MODES = ("100644", "100755")
LINK_MODE = "120000"
SUBMODULE_MODE = "160000"

_RAW = ("-r", "-z", "--raw", "--no-abbrev", "--no-renames", "--ignore-submodules=none")
_MOST_PATHSPECS = 200


class TreeEntry(NamedTuple):
    mode: str
    object_id: str


class Change(NamedTuple):
    """One path in two trees. None means that the tree lacks it."""

    old: TreeEntry | None
    new: TreeEntry | None


def entry_or_none(mode: str, object_id: str) -> TreeEntry | None:
    """Git writes a mode of zeros for a path that is absent."""
    return TreeEntry(mode, object_id) if mode.strip("0") else None


def each_entry(git: Git, commit: str) -> Iterator[tuple[str, TreeEntry]]:
    """Every file, link and submodule of a commit, with its path."""
    for field in command.each_field(git, "ls-tree", "-r", "-z", "--full-tree", commit):
        facts, _, path = field.partition("\t")
        mode, _, object_id = facts.split(" ")
        yield path, TreeEntry(mode, object_id)


def entries(git: Git, commit: str, among: Container[str] | None = None) -> dict[str, TreeEntry]:
    """By path: all of them, or those that are among these paths."""
    return {
        path: entry for path, entry in each_entry(git, commit) if among is None or path in among
    }


def _parse_raw(fields: Sequence[str]) -> Iterator[dict[str, Change]]:
    """The changes in git's raw format. A commit's id begins a new group of them."""
    group: dict[str, Change] = {}
    remaining = iter(fields)
    for field in remaining:
        if field.startswith(":"):
            old_mode, new_mode, old_id, new_id, _ = field[1:].split(" ")
            change = Change(entry_or_none(old_mode, old_id), entry_or_none(new_mode, new_id))
            group[next(remaining)] = change
        else:
            yield group
            group = {}
    yield group


def changes(git: Git, old: str, new: str, *pathspecs: str) -> dict[str, Change]:
    """How two commits or trees differ, by path."""
    if old == new:
        return {}
    output = command.read(git, "diff-tree", *_RAW, old, new, "--", *pathspecs)
    return next(_parse_raw(output.fields))


def changes_of_each(git: Git, pairs: Iterable[tuple[str, str]]) -> list[dict[str, Change]]:
    """As `changes`, for many (old, new) pairs of commit ids in one process."""
    lines = command.one_per_line(f"{new} {old}" for old, new in pairs)
    output = command.read(git, "diff-tree", *_RAW, "--always", "--stdin", stdin=lines)
    return list(_parse_raw(output.fields))[1:]


def changes_by_commit(
    git: Git, commit_ids: Iterable[str], paths: Sequence[str] = ()
) -> list[dict[str, Change]]:
    """What each commit changed, a merge once for each parent. `paths` may narrow the work."""
    pathspecs = paths if len(paths) <= _MOST_PATHSPECS else ()
    args = ("--literal-pathspecs", "diff-tree", *_RAW, "-m", "--root", "--stdin", "--", *pathspecs)
    output = command.read(git, *args, stdin=command.one_per_line(commit_ids))
    return list(_parse_raw(output.fields))[1:]
