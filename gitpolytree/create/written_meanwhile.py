"""Whether someone has worked in a new member while the others were still being made."""

import os

from gitpolytree import files
from gitpolytree.git import status
from gitpolytree.git.handle import GitError
from gitpolytree.removal import assess
from gitpolytree.sets import dependency_folders, install_times, placed_files, setup_state
from gitpolytree.sets.model import Health, Member, Record
from gitpolytree.sets.trash import tool_output


def may_hold_work(record: Record, member: Member) -> bool:
    """For a member whose checkout has ended, and in which nothing of ours still runs."""
    if member.health() is not Health.OK:
        return False
    found = assess.assess(record, member)
    if found.risks:
        return True

    ignored = []
    for folder in ("", *found.submodules):
        git = member.git.without_hooks()._replace(folder=os.path.join(member.path, folder))
        try:
            ignored += [os.path.join(folder, path) for path in status.every_change(git).ignored]
        except GitError:
            return True
    return not all(_is_from_our_setup(record, member, path.rstrip("/")) for path in ignored)


def _is_from_our_setup(record: Record, member: Member, path: str) -> bool:
    full, paths = os.path.join(member.path, path), record.paths.member(member.name)
    installs = install_times.read(paths)
    if os.path.islink(full) or tool_output.is_huskys(path):
        return True
    if dependency_folders.is_dependency_or_cache(full):
        was_cut_short = setup_state.read_steps(paths).failed
        return was_cut_short or not tool_output.sort_folder(member.path, path, installs).stays

    all_placed_at = installs[0].start / 1e9 if installs else files.modified(paths.setup_steps)
    return path in placed_files.listed(paths) and files.modified(full) <= all_placed_at
