"""What `own_work` finds out about a member."""

from collections.abc import Sequence
from enum import StrEnum
from typing import NamedTuple

from gitpolytree.git.commits import Commit


class Progress(StrEnum):
    UNTOUCHED = "untouched"
    OPEN = "open"
    MERGED = "merged"


class OwnWork(NamedTuple):
    tip: str
    base: str  # the base's commit, or its last known one if it is gone
    start: str | None
    progress: Progress = Progress.UNTOUCHED
    commits: Sequence[Commit] = ()  # those after the start, oldest first
    landed: Sequence[Commit] = ()  # ours, but before the start, as the base has their content
    dropped: Sequence[Commit] = ()
    stray: Sequence[Commit] = ()  # those of the dropped that come after commits of our own
    merged_form: str | None = None  # what the base took, if an amend has since taken from that
    behind: int = 0
    may_conflict: bool = False
    base_is_gone: bool = False
    pushed_tip: str | None = None
    to_push: int = 0  # commits, counted only if there is a pushed branch
    to_pull: int = 0

    @property
    def ahead(self) -> int:
        return len(self.commits)

    @property
    def is_up_to_date(self) -> bool:
        return not self.behind and not self.dropped
