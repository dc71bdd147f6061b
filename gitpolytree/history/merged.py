"""Whether a branch's commits are in its base, judged by content and so also after a squash.

It is judged file by file. The base holds our change to a file if merging that change into the
base's version changes nothing, so position and order count. Any doubt gives "not merged".
"""

from collections.abc import Sequence
from functools import cached_property
from itertools import pairwise
from typing import NamedTuple

from gitpolytree import files
from gitpolytree.git import commits, merging, objects, trees
from gitpolytree.git.commits import Commit
from gitpolytree.git.handle import Git
from gitpolytree.git.trees import Change, TreeEntry

Version = TreeEntry | None  # of one file; None where it does not exist

_MOST_BASE_COMMITS = 20_000
_MOST_EARLIER_VERSIONS = 40
_LARGEST_TEXT = 16 * 1024 * 1024


class Comparison(NamedTuple):
    landed_up_to: str | None  # the newest of our commits whose whole state the base holds
    may_conflict: bool


def is_merged(git: Git, start: str, tip: str, base: str) -> bool:
    """Whether the base holds the whole change from `start` to `tip`."""
    own = commits.between(git, [tip], [start])
    return compare(git, start, own, base).landed_up_to == tip


def holds_all_of(git: Git, tip: str, base: str) -> bool:
    """Whether the base holds everything that `tip` has, as commits or as content."""
    start = commits.merge_base(git, tip, base)
    return start is not None and (start == tip or is_merged(git, start, tip, base))


def compare(git: Git, start: str, own: Sequence[Commit], base: str) -> Comparison:
    """`own` are the commits after `start`, oldest first."""
    if not own or start == base:
        return Comparison(landed_up_to=None, may_conflict=False)

    line = _line_of_descent(start, own)
    *steps, in_base = trees.changes_of_each(git, [*pairwise([start, *line]), (start, base)])
    our_paths = sorted({path for step in steps for path in step})
    base_files = _BaseFiles(git, start, base, in_base, our_paths)

    landed = None
    for count in reversed(_possible_counts(steps, in_base)):
        histories = _histories(steps[:count])
        if all(base_files.has_taken_in(path, versions) for path, versions in histories.items()):
            landed = line[count - 1]
            break
    return Comparison(landed, may_conflict=_may_conflict(steps, in_base))


def _line_of_descent(start: str, own: Sequence[Commit]) -> list[str]:
    """One path of commits from `start` to the tip, oldest first."""
    parent_of: dict[str, str] = {}
    for commit in own:
        descending = [name for name in commit.parents if name == start or name in parent_of]
        if descending:
            parent_of[commit.id] = next((name for name in descending if name != start), start)

    line = [own[-1].id]
    while parent_of.get(line[-1], start) != start:
        line.append(parent_of[line[-1]])
    return line[::-1]


def _possible_counts(steps: Sequence[dict[str, Change]], in_base: dict[str, Change]) -> list[int]:
    """The numbers of steps after which we had changed something, and only what the base has too."""
    originals: dict[str, Version] = {}
    changed: set[str] = set()
    counts = []
    for count, step in enumerate(steps, start=1):
        for path, change in step.items():
            if change.new == originals.setdefault(path, change.old):
                changed.discard(path)
            else:
                changed.add(path)
        if changed and changed <= in_base.keys():
            counts.append(count)
    return counts


def _histories(steps: Sequence[dict[str, Change]]) -> dict[str, tuple[Version, ...]]:
    """Each version that we have had of each file, beginning with the one at the start."""
    histories: dict[str, tuple[Version, ...]] = {}
    for step in steps:
        for path, change in step.items():
            histories[path] = (*histories.get(path, (change.old,)), change.new)
    return histories


def _may_conflict(steps: Sequence[dict[str, Change]], in_base: dict[str, Change]) -> bool:
    """Two sides that only add and edit different files cannot conflict."""
    ours = {path: change for step in steps for path, change in step.items()}
    if any(change.new is None for change in (*ours.values(), *in_base.values())):
        return True  # it may be a rename
    for one, other in ((ours, in_base), (in_base, ours)):
        if any(folder in other for path in one for folder in files.ancestors(path)):
            return True
    return False


class _BaseFiles:
    """The base's versions of our files, read only as far as they are needed."""

    def __init__(
        self, git: Git, start: str, base: str, changes: dict[str, Change], paths: list[str]
    ) -> None:
        self._git = git
        self._start = start
        self._base = base
        self._changes = changes
        self._paths = [path for path in paths if path in changes]
        self._texts: dict[str, bytes | None] = {}
        self._answers: dict[tuple[str, tuple[Version, ...]], bool] = {}

    def has_taken_in(self, path: str, ours: tuple[Version, ...]) -> bool:
        if (path, ours) not in self._answers:
            self._answers[path, ours] = self._judge(path, ours)
        return self._answers[path, ours]

    def _judge(self, path: str, ours: tuple[Version, ...]) -> bool:
        original, latest = ours[0], ours[-1]
        present = self._changes[path].new if path in self._changes else original
        if self._holds(present, ours):
            return True
        if latest in ours[:-1]:
            # We went back to an earlier version, which the base may have had for that reason.
            return False

        # The base may have taken our change and edited those lines since. But if the change
        # would apply cleanly once more, the base has never had it or has reverted it.
        had_it = any(self._holds(earlier, ours) for earlier in self._earlier_versions(path, ours))
        return had_it and self._merge(present, original, latest) is None

    def _holds(self, theirs: Version, ours: tuple[Version, ...]) -> bool:
        """Starting from each of our versions in turn also catches a change that we took back."""
        original, latest = ours[0], ours[-1]
        if theirs == latest:
            return True
        if not theirs or not latest:
            return False
        modes_we_left = {version.mode for version in ours if version} - {latest.mode}
        if theirs.mode in modes_we_left:
            return False

        self._load([theirs, *ours])
        their_text = self._text(theirs)
        if their_text is None or not self._has_our_lines(their_text, original, latest):
            return False
        earlier = set(ours[:-1]) - {latest}
        return all(self._merge(theirs, version, latest) == their_text for version in earlier)

    def _has_our_lines(self, their_text: bytes, original: Version, latest: Version) -> bool:
        """A quick test that spares most merges."""
        before = set((self._text(original) or b"").splitlines())
        after = set((self._text(latest) or b"").splitlines())
        return after - before <= set(their_text.splitlines())

    def _merge(self, theirs: Version, old: Version, new: Version) -> bytes | None:
        """Their version with our change from `old` to `new`, or None if that is a conflict."""
        self._load([theirs, old, new])
        their_text, old_text, new_text = self._text(theirs), self._text(old), self._text(new)
        if their_text is None or old_text is None or new_text is None:
            return None
        return merging.merge_contents(self._git, base=old_text, ours=their_text, theirs=new_text)

    def _text(self, version: Version) -> bytes | None:
        """None for what cannot be merged: an absent file, a link, a submodule, a binary file."""
        if not version or version.mode not in trees.FILE_MODES:
            return None
        return self._texts.get(version.object_id)

    def _load(self, versions: Sequence[Version]) -> None:
        wanted = _blob_ids(versions) - self._texts.keys()
        if not wanted:
            return
        self._texts |= dict.fromkeys(wanted)
        sizes = objects.sizes(self._git, wanted)
        small = [name for name, size in sizes.items() if size <= _LARGEST_TEXT]
        for name, content in objects.contents(self._git, small):
            self._texts[name] = None if b"\0" in content else content

    @cached_property
    def _past_changes(self) -> list[dict[str, Change]]:
        in_base = commits.between(self._git, [self._base], [self._start])[-_MOST_BASE_COMMITS:]
        names = [commit.id for commit in in_base if not commit.is_merge]
        return trees.changes_by_commit(self._git, names, self._paths)

    def _earlier_versions(self, path: str, ours: tuple[Version, ...]) -> list[Version]:
        """The base's versions since the start that could be where our change arrived."""
        changes = [each[path] for each in self._past_changes if path in each]
        versions = [change.new for change in changes]
        if ours[-1] in versions:
            return [ours[-1]]
        if len(changes) <= _MOST_EARLIER_VERSIONS:
            self._load(versions)
            return versions

        # Of many, take those that grew the file by as much as all our commits, or our last, did.
        sizes = objects.sizes(self._git, _blob_ids([*ours, *versions, *(c.old for c in changes)]))

        def size(version: Version) -> int:
            return sizes.get(version.object_id, 0) if version else 0

        def growth(old: Version, new: Version) -> int:
            return size(new) - size(old)

        our_growths = (growth(ours[0], ours[-1]), growth(ours[-2], ours[-1]))
        likely = [change.new for change in changes if growth(*change) in our_growths]
        return likely[:_MOST_EARLIER_VERSIONS]


def _blob_ids(versions: Sequence[Version]) -> set[str]:
    return {each.object_id for each in versions if each and each.mode in trees.FILE_MODES}
