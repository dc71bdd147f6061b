"""Linked worktrees read in-process by dulwich, for scans that would cost a process a repo."""

import os

from gitpolytree import files
from gitpolytree.git import layout, worktrees
from gitpolytree.git.worktrees import Worktree


def linked_worktrees(clone: str) -> list[Worktree]:
    common = layout.common_dir(clone)
    if layout.uses_reftable(common):  # dulwich misreads these
        return sorted(worktrees.listed(clone)[1:])
    from dulwich.refs import HEADREF, DiskRefsContainer

    found = []
    for path, admin in layout.registrations(clone).items():
        chain, commit = DiskRefsContainer(common, admin).follow(HEADREF)
        branch = os.fsdecode(chain[1]).removeprefix("refs/heads/") if len(chain) > 1 else None
        reason = files.read_bytes(os.path.join(admin, "locked"))
        locked = None if reason is None else os.fsdecode(reason).strip()
        found.append(Worktree(path, commit.decode() if commit else None, branch, locked))
    return sorted(found)
