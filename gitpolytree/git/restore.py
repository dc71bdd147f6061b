"""Putting a worktree's index and unfinished operation into a given state, piece by piece."""

import os
from collections.abc import Collection, Mapping, Sequence

from gitpolytree import files
from gitpolytree.git import command, layout, refs
from gitpolytree.git.handle import Git
from gitpolytree.git.index import Flagged
from gitpolytree.git.status import Stages

# With reftable these are refs. Otherwise they are files, like the rest.
_OPERATION_REFS = ("REBASE_HEAD", "CHERRY_PICK_HEAD", "REVERT_HEAD", "AUTO_MERGE")
_OPERATION_FILES = ("MERGE_HEAD", "MERGE_MSG", "MERGE_MODE", "MERGE_RR", "MERGE_AUTOSTASH")
_OPERATION_FOLDERS = ("rebase-merge", "rebase-apply", "sequencer")


def read_operation(git: Git) -> dict[str, bytes]:
    """All that git has noted about the unfinished operation, by its name in the git dir."""
    git_dir = layout.require_git_dir(git.folder)
    names = [*_OPERATION_REFS, *_OPERATION_FILES]
    for folder in _OPERATION_FOLDERS:
        names += [f"{folder}/{path}" for path, _ in files.walk(os.path.join(git_dir, folder))]

    found = {}
    for name in names:
        content = files.read_bytes(os.path.join(git_dir, name))
        if name in _OPERATION_REFS and layout.uses_reftable(git_dir):
            object_id = refs.object_of(git, name)
            content = f"{object_id}\n".encode() if object_id else None
        if content is not None:
            found[name] = content
    return found


def forget_operation(git: Git) -> None:
    """End the unfinished operation, and leave HEAD, the index and the files as they are."""
    git_dir = layout.require_git_dir(git.folder)
    for name in (*_OPERATION_FOLDERS, *_OPERATION_FILES, *_OPERATION_REFS):
        files.remove_tree(os.path.join(git_dir, name))
    if layout.uses_reftable(git_dir):
        for name in _OPERATION_REFS:
            command.write(git, "update-ref", "--no-deref", "-d", name)


def write_operation(git: Git, notes: Mapping[str, bytes]) -> None:
    git_dir = layout.require_git_dir(git.folder)
    for name, content in notes.items():
        if name in _OPERATION_REFS and layout.uses_reftable(git_dir):
            command.write(git, "update-ref", "--no-deref", name, content.decode().strip())
        else:
            files.write(os.path.join(git_dir, name), content)


def set_index(git: Git, commit: str, differences: Mapping[str, Stages]) -> None:
    """Make the index hold the commit, but for these paths. No file is touched."""
    command.write(git, "read-tree", "--reset", "--no-recurse-submodules", commit)
    if not differences:
        return
    absent = "0" * len(commit)
    lines = [f"0 {absent} 0\t{path}" for path in differences]
    for path, stages in differences.items():
        for stage, entry in stages.items():
            lines.append(f"{entry.mode} {entry.object_id} {stage}\t{path}")
    command.write(git, "update-index", "-z", "--index-info", stdin=command.nul_separated(lines))


def forget_sizes(git: Git, paths: Collection[str]) -> None:
    """Git takes a file whose size has changed for modified, even if it converts to the same."""
    if not paths:
        return
    wanted = set(paths)
    entries = command.read(git, "ls-files", "-z", "--stage").fields
    lines = [entry for entry in entries if entry.partition("\t")[2] in wanted]
    command.write(git, "update-index", "-z", "--index-info", stdin=command.nul_separated(lines))


def write_from_index(git: Git, paths: Sequence[str]) -> None:
    if paths:
        options = ("--force", "--index", "--ignore-skip-worktree-bits", "-z", "--stdin")
        command.run(git, "checkout-index", *options, stdin=command.nul_separated(paths))


def announce(git: Git, paths: Sequence[str]) -> None:
    """As `git add -N`."""
    if paths:
        options = ("--intent-to-add", "--force", "--pathspec-from-file=-", "--pathspec-file-nul")
        names = command.nul_separated(paths)
        command.write(git, "--literal-pathspecs", "add", *options, stdin=names)


def set_flags(git: Git, flags: Mapping[str, Flagged]) -> None:
    paths_by_option: dict[str, list[str]] = {}
    for path, entry in flags.items():
        assume = "--assume-unchanged" if entry.assume_unchanged else "--no-assume-unchanged"
        skip = "--skip-worktree" if entry.skip_worktree else "--no-skip-worktree"
        for option in (assume, skip):
            paths_by_option.setdefault(option, []).append(path)
    for option, paths in paths_by_option.items():
        names = command.nul_separated(paths)
        command.write(git, "update-index", option, "-z", "--stdin", stdin=names)


def lock_files(worktree: str, branch: str | None) -> list[str]:
    """The lock files that are there now, of those that a rebase or a merge takes."""
    git_dir, common = layout.require_git_dir(worktree), layout.common_dir(worktree)
    own = files.walk(git_dir, lambda path: path != "modules")
    candidates = [entry.path for path, entry in own if path.endswith(".lock")]
    shared = ("packed-refs.lock", "packed-refs.new", "reftable/tables.list.lock")
    candidates += [os.path.join(common, name) for name in (*shared, f"refs/heads/{branch}.lock")]
    return [path for path in candidates if os.path.exists(path)]
