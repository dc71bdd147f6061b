"""What git does on the host to start a sandbox's own git dir, and to take its commits back.

No handle here is for the sandbox's git dir, whose config and hooks are the agent's.
"""

import os
from collections.abc import Sequence

from gitpolytree import files
from gitpolytree.git import command, commits, layout, refs, trees
from gitpolytree.git.handle import Git


def object_folders(worktree: str) -> list[str]:
    """The repo's own object folder, then those that it borrows from, at any depth."""
    folders = [os.path.realpath(os.path.join(layout.common_dir(worktree), "objects"))]
    for folder in folders:  # the list grows as alternates are found
        for line in files.read_text(os.path.join(folder, "info", "alternates")).splitlines():
            if not line or line.startswith("#"):
                continue
            other = os.path.realpath(os.path.join(folder, line))
            if other not in folders and os.path.isdir(other):
                folders.append(other)
    return folders


def as_packed_refs(git: Git) -> bytes:
    """The branches, remote branches and tags, in the form of a packed-refs file."""
    places = ("refs/heads", "refs/remotes", "refs/tags")
    return command.read(git, "for-each-ref", "--format=%(objectname) %(refname)", *places).out


def import_commit(clone: Git, objects: str, commit: str, known: Sequence[str]) -> None:
    """Copy a commit's new objects into the clone, from an object folder that is not trusted.

    The clone has the history of the `known` revisions already.
    """
    present = [name for name in known if name and refs.commit_of(clone, name)]
    selection = commits.range_input([commit], present)
    source = clone.borrowing(objects).with_settings("pack.useBitmaps=false")
    with open(os.path.join(objects, "incoming.pack"), "w+b") as pack:
        command.run(
            source, "pack-objects", "--revs", "--stdout", "-q", stdin=selection, stdout=pack
        )
        pack.seek(0)
        # This works out each object's id again from its content, and checks its form.
        command.run(clone, "index-pack", "--stdin", "--strict", stdin=pack)

    # This fails unless it is a commit whose whole history is in the clone now.
    options = ("--quiet", "--objects", "--missing=allow-promisor")
    command.run(clone, "rev-list", *options, f"{commit}^{{commit}}", "--not", *present, "--")


def adds_submodule(git: Git, old: str, new: str) -> bool:
    """Whether `new` has a submodule that `old` lacks, or any commit on the way adds one."""
    on_the_way = [commit.id for commit in commits.between(git, [new], [old])]
    for changes in (trees.changes(git, old, new), *trees.changes_by_commit(git, on_the_way)):
        for change in changes.values():
            if _is_submodule(change.new) and not _is_submodule(change.old):
                return True
    return False


def _is_submodule(entry: trees.TreeEntry | None) -> bool:
    return entry is not None and entry.mode == trees.SUBMODULE_MODE


def move_index(git: Git, old: str, new: str) -> bool:
    """Take the index from one commit to another, keep what is staged, and touch no file.

    If what is staged is in the way, nothing changes and this returns False.
    """
    args = ("read-tree", "-m", "-i", "--no-recurse-submodules", old, new)
    return command.attempt(git.without_hooks(), *args).code == 0


def stage_tree(git: Git, commit: str) -> bool:
    """Make the index hold the commit's files, unless that would add a submodule."""
    staged = command.run(git, "write-tree").text
    for change in trees.changes(git, staged, commit).values():
        if _is_submodule(change.new) and not _is_submodule(change.old):
            return False
    command.run(git, "read-tree", "-m", "-i", "--no-recurse-submodules", staged, commit)
    return True
