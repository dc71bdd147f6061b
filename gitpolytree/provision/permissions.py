"""The mode for a copy, so that nobody can read it who could not read the original.

The original's own mode is not enough. It may lie in a private folder, or have another group.
"""

import os
import stat
import sys
from contextlib import suppress
from typing import NamedTuple

from gitpolytree import files

_ALL = 0o7  # read, write and search, for one class of users
_SEARCH = 0o1


class Rights(NamedTuple):
    """Three bits each, for the users in the copy's group and for everyone else."""

    group: int
    others: int


class Protection(NamedTuple):
    """What guards an original, and would not guard its copy."""

    original: os.stat_result
    folders: list[os.stat_result]  # those above the original that are not above the copy
    has_acl: bool

    def mode_for(self, copy: str) -> int:
        """The copy has to exist, because the system chooses its group."""
        owner_bits = self.original.st_mode & stat.S_IRWXU
        if self.has_acl:  # then a mode does not tell who has access
            return owner_bits

        group_id = os.stat(copy).st_gid
        group, others = _rights(self.original, group_id)
        for folder in self.folders:
            in_folder = _rights(folder, group_id)
            if not in_folder.group & _SEARCH:
                group = 0
            if not in_folder.others & _SEARCH:
                others = 0
        return owner_bits | group << 3 | others


def protection_of(original: str, copy: str) -> Protection:
    original = os.path.realpath(original)
    above_copy = set(files.ancestors(os.path.realpath(os.path.dirname(copy))))
    above = files.ancestors(os.path.dirname(original))
    folders = [folder for folder in above if folder not in above_copy]
    return Protection(
        original=os.stat(original),
        folders=[os.stat(folder) for folder in folders],
        has_acl=any(_has_acl(path) for path in (original, *folders)),
    )


def _rights(found: os.stat_result, group_id: int) -> Rights:
    """What each class of the copy's users is sure to have on this file or folder."""
    group, others = (found.st_mode >> 3) & _ALL, found.st_mode & _ALL
    if found.st_gid == group_id:
        return Rights(group, others)
    # Any of those users may or may not be in this other group.
    return Rights(group & others, group & others)


def _has_acl(path: str) -> bool:
    if sys.platform == "linux":
        with suppress(OSError):
            return "system.posix_acl_access" in os.listxattr(path)
    return False
