"""Fast-forwarding a branch of the clone. If it is checked out, its files follow.

One git command makes the change, and it finishes even if we are killed. If git itself is cut
short, the branch has not moved, and the next attempt accepts the files that were written.
"""

import os
from typing import NamedTuple

from gitpolytree import files, process, text
from gitpolytree.errors import PolyError, RefusedError
from gitpolytree.git import fast_forward, head, index, layout, refs, status, trees, worktrees
from gitpolytree.git.handle import Git
from gitpolytree.git.trees import Change, TreeEntry
from gitpolytree.history import in_the_way
from gitpolytree.landing.steps import Step

_WHY = "git poly merge"


class Checkout(NamedTuple):
    """The worktree that has the base checked out."""

    git: Git
    written: dict[str, TreeEntry | None]  # the paths whose files are as they are to be already


def check(step: Step) -> Checkout | None:
    """Refuse if moving the base would harm anything where it is checked out."""
    branch = step.target_branch
    folder = worktrees.holder(step.member.clone_git, branch)
    if not folder:
        return None
    where = f"{branch} is checked out in {files.shorten(folder)}"
    if not layout.git_dir(folder):
        forget = text.git_command(step.member.clone, "worktree", "remove", folder)
        raise RefusedError(f"{where}, which is gone", f"bring that back, or forget it: {forget}")
    if operation := head.operation_in(folder):
        raise RefusedError(f"{where}, where a {operation} is in progress", "finish that first")

    # The user's hooks may be among the files that are about to change.
    git = Git(folder, hooks=False)
    changes = trees.changes(git, step.onto, step.work.tip)
    found = status.changes(git)
    if found.conflicted:
        raise RefusedError(f"{where}, which has conflicts", "resolve them first")
    written = _already_written(git, changes, found)

    to_write = changes.keys() - written.keys()
    folders = {above for path in to_write for above in files.ancestors(path)}
    edited = [
        path
        for path in found.tracked
        if path not in written
        and (path in folders or not to_write.isdisjoint(files.ancestors(path)))
    ]
    if edited:
        raise RefusedError(
            f"{where}, which has uncommitted changes in {text.listing(edited, 3)}",
            "move those changes away first, or take them back",
        )
    try:
        in_the_way.refuse(step.member._replace(path=folder, untrusted=True), to_write)
    except RefusedError as error:
        raise RefusedError(f"{where}, where {error.message}", error.hint) from None
    return Checkout(git, written)


def _already_written(
    git: Git, changes: dict[str, Change], found: status.Changes
) -> dict[str, TreeEntry | None]:
    """Those of the changes that the files have, and that staging would lose nothing by."""
    differing = {*found.tracked, *status.untracked(git)}
    written: dict[str, TreeEntry | None] = {}
    plain_files = []
    for path, (_, new) in changes.items():
        is_staged_otherwise = path in found.staged and found.staged[path].get(0) != new
        if path not in differing or is_staged_otherwise:
            continue
        full = os.path.join(git.folder, path)
        if path in found.staged and path not in found.modified and new:
            written[path] = new
        elif not new and not os.path.lexists(full):
            written[path] = None
        elif new and new.mode in trees.FILE_MODES and _is_plain_file(full):
            plain_files.append(path)

    for path, blob in zip(plain_files, index.blobs_of(git, plain_files), strict=True):
        new = changes[path].new
        if new and blob == new.object_id:
            written[path] = new
    return written


def _is_plain_file(path: str) -> bool:
    return os.path.isfile(path) and not os.path.islink(path)


def land(step: Step, commit: str) -> None:
    """`commit` descends from the base's, and has the files of the member's tip."""
    clone = step.member.clone_git
    with layout.repo_lock(step.member.clone):
        if refs.commit_of(clone, step.target) != step.onto:
            raise RefusedError(f"{step.target_branch} has moved since it was checked")
        checkout = check(step)  # again, as the question may have waited for a long time
        with process.uninterrupted():
            if checkout:
                fast_forward.stage(checkout.git, checkout.written, commit)
                fast_forward.checked_out_branch(checkout.git, commit, _WHY)
            else:
                why = f"{_WHY}: Fast-forward"
                refs.move(clone, step.target, commit, old=step.onto, why=why)
    if refs.commit_of(clone, step.target) != commit:
        raise PolyError(f"git has not moved {step.target_branch} to {commit[:7]}")
