"""A snapshot as a git tree, so that git can compare things with it."""

import os
import shutil
import stat

from gitpolytree import temporary
from gitpolytree.git import diff, restore
from gitpolytree.git.handle import Git
from gitpolytree.sets.checkpoints.contents import Contents
from gitpolytree.sets.checkpoints.snapshot import Snapshot
from gitpolytree.sets.model import Member, Record


def build(scratch: Git, record: Record, member: Member, snapshot: Snapshot) -> str:
    """The tree of the tracked and untracked files. Ignored ones, which may be secret, stay out.

    `scratch` has to put new objects somewhere other than the clone.
    """
    contents = Contents(record, member)
    saved = {path: file for path, file in snapshot.files.items() if not (file and file.ignored)}
    with temporary.folder() as folder:
        git = scratch.with_index(os.path.join(folder, "index"))
        resolved = {path: stages for path, stages in snapshot.staged.items() if path not in saved}
        restore.set_index(git, snapshot.head, resolved)

        top = os.path.join(folder, "files")
        os.mkdir(top)
        for path, file in saved.items():
            if not file:
                continue
            copy = os.path.join(top, path)
            os.makedirs(os.path.dirname(copy), exist_ok=True)
            if stat.S_ISLNK(file.mode):
                os.symlink(os.fsdecode(contents.read(file.digest)), copy)
            else:
                shutil.copyfile(contents.file_of(file.digest), copy)
                os.chmod(copy, stat.S_IMODE(file.mode) | stat.S_IRUSR)
        return diff.tree_with_files(git, top, list(saved))
