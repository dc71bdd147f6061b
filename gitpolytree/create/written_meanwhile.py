"""Whether someone has worked in a new member while the others were still being made."""

import os

from gitpolytree import files
from gitpolytree.git import checkout, index, objects, refs, status
from gitpolytree.git.handle import Git, GitError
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
            if _has_files_in_place_of_a_submodule(git):
                return True
        except GitError:
            return True
    return not _are_from_our_setup(record, member, ignored)


def may_hold_work_so_far(member: Member, commit: str) -> bool:
    """For a member whose checkout of this commit has failed, or was cut short."""
    if member.health() is not Health.OK or files.names_in(member.path) == [".git"]:
        return False
    git = member.git.without_hooks()
    try:
        checkout.fill_index(git, commit)
        changes = status.every_change(git)
        if changes.untracked or changes.ignored or _has_files_in_place_of_a_submodule(git):
            return True
        return not all(_is_unfinished(git, path) for path in changes.modified)
    except GitError:
        return True


def _is_unfinished(git: Git, path: str) -> bool:
    """Whether git had not got to the file, or had written only its beginning."""
    full = os.path.join(git.folder, path)
    if not os.path.lexists(full):
        return True
    if os.path.islink(full) or not os.path.isfile(full):
        return False
    written = files.read_bytes(full) or b""
    blobs = objects.contents(git, [refs.object_of(git, f":0:{path}") or ""])
    return any(whole.startswith(written) for _, whole in blobs)


def _has_files_in_place_of_a_submodule(git: Git) -> bool:
    """Git does not look into the folder of a submodule that is not checked out."""
    for path in index.read(git).submodules:
        names = files.names_in(os.path.join(git.folder, path))
        if names and ".git" not in names:
            return True
    return False


def _are_from_our_setup(record: Record, member: Member, ignored: list[str]) -> bool:
    paths = record.paths.member(member.name)
    installs = install_times.read(paths)
    was_cut_short = setup_state.read_steps(paths).failed
    placed = set(placed_files.listed(paths))
    all_placed_at = installs[0].start / 1e9 if installs else files.modified(paths.setup_steps)

    def is_as_placed(path: str) -> bool:
        return path in placed and files.modified(os.path.join(member.path, path)) <= all_placed_at

    def is_ours(path: str) -> bool:
        full = os.path.join(member.path, path)
        if os.path.islink(full) or tool_output.is_huskys(path):
            return True
        if dependency_folders.is_dependency_or_cache(full):
            return was_cut_short or not tool_output.sort_folder(member.path, path, installs).stays
        if not files.is_folder(full):
            return is_as_placed(path)
        inside = (each for each, entry in files.walk(full) if not entry.is_dir())
        return all(is_as_placed(os.path.join(path, each)) for each in inside)

    return all(is_ours(path.rstrip("/")) for path in ignored)
