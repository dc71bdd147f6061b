"""What a trash entry is: one removal, with an item for each worktree that went."""

import os
from collections.abc import Mapping
from enum import StrEnum
from types import MappingProxyType
from typing import NamedTuple

from gitpolytree.git import layout
from gitpolytree.sets.model import Member, Record
from gitpolytree.sets.paths import EntryPaths

ID_LENGTH = len("20270102-070600.000000")


class Phase(StrEnum):
    LEAVING = "leaving"  # on its way into the trash; after a crash, it is put back
    IN_TRASH = "stowed"
    RETURNING = "returning"  # on its way back; after a crash, that is finished
    DELETING = "deleting"  # partly deleted


class Rebuild(NamedTuple):
    """Tracked files that were taken out of an entry, because a commit can give them again."""

    submodule: str  # empty for the worktree itself
    commit: str
    paths: list[str]  # files; the first release also took whole folders
    umask: int
    raw: bool = True  # each is its blob, byte for byte; otherwise it is what a checkout writes
    settings: tuple[str, ...] = ()  # KEY=VALUE, for that checkout


class TrashedWorktree(NamedTuple):
    """A member, or some other worktree that was inside the set, described as if it were one."""

    member: Member
    git_dir: str | None = None  # where it was in the clone
    head: str | None = None
    checked_out: str | None = None
    branches: Mapping[str, str] = MappingProxyType({})  # each one's tip
    delete_branch: bool = False
    branch_config: Mapping[str, str] = MappingProxyType({})
    excludes: tuple[str, ...] = ()
    submodules: Mapping[str, str] = MappingProxyType({})  # each one's git dir, relative to ours
    staged: bool = False
    rebuild: tuple[Rebuild, ...] = ()
    copies: tuple[str, ...] = ()  # files that the first release deleted as equal to the clone's
    foreign_files: bool = False  # what was at its path did not belong to its git dir
    misplaced: bool = False  # it was moved here by hand, so git has it at another path
    pre_remove_ran: bool = False

    @property
    def name(self) -> str:
        return self.member.name

    @property
    def has_clone(self) -> bool:
        return layout.git_dir(self.member.clone) is not None

    @property
    def tips(self) -> list[str]:
        """The commits that its HEAD and its branches were at."""
        commits = [self.head, *self.branches.values()]
        return list(dict.fromkeys(commit for commit in commits if commit))


class TrashEntry(NamedTuple):
    paths: EntryPaths
    record: Record
    members: tuple[TrashedWorktree, ...]
    others: tuple[TrashedWorktree, ...]  # not members; an outer one comes before an inner one
    whole: bool  # the set went, and not only some members
    removed: float
    phase: Phase = Phase.LEAVING
    half_made: bool = False
    expired: bool = False
    copies_compared: float = 0  # when the items' `copies` were known to equal the clone's

    @property
    def name(self) -> str:
        return os.path.basename(self.paths.top)

    @property
    def id(self) -> str:
        """The time of the removal, with which the entry's name begins."""
        return self.name[:ID_LENGTH]

    @property
    def items(self) -> tuple[TrashedWorktree, ...]:
        return self.members + self.others

    def is_member(self, item: TrashedWorktree) -> bool:
        return any(member.name == item.name for member in self.members)

    def is_reference(self, item: TrashedWorktree) -> bool:
        """Whether we had made its files read-only."""
        return self.is_member(item) and item.member.reference

    def with_items(self, *changed: TrashedWorktree) -> "TrashEntry":
        by_name = {item.name: item for item in changed}
        return self._replace(
            members=tuple(by_name.get(item.name, item) for item in self.members),
            others=tuple(by_name.get(item.name, item) for item in self.others),
        )

    def parking_place(self, item: TrashedWorktree) -> str:
        """Beside git's `worktrees` folder, so that a registration comes and goes by one rename."""
        name = f"poly-moving-{self.id}"
        if not self.is_member(item):
            name += f"-{item.name}"  # its clone may be a member's too
        return os.path.join(layout.common_dir(item.member.clone), name)
