"""Reading the index, and the edits that its flags hide from `git status`."""

import os
import re
from collections.abc import Collection, Iterator, Sequence
from contextlib import contextmanager
from typing import NamedTuple

from gitpolytree import files, temporary
from gitpolytree.git import command, layout, objects, rare_settings, trees
from gitpolytree.git.handle import Git

# In `ls-files -v --stage`: an entry whose tag says that it is flagged, or a submodule.
_UNUSUAL_ENTRY = re.compile(rb"\0(?:([a-zS]) \d+|. (160000)) (\w+) \d\t([^\0]*)")
_PATHS_PER_CALL = 500


class Flagged(NamedTuple):
    """An entry whose file git does not look at."""

    blob: str
    assume_unchanged: bool
    skip_worktree: bool


class Index(NamedTuple):
    flagged: dict[str, Flagged]
    submodules: list[str]


def read(git: Git) -> Index:
    found = Index({}, [])
    pieces = command.read_in_pieces(git, "ls-files", "-z", "-v", "--stage")
    matches = (match for piece in pieces for match in _UNUSUAL_ENTRY.finditer(b"\0" + piece.out))
    for match in matches:
        tag, mode, blob, path = (os.fsdecode(group or b"") for group in match.groups())
        if mode == trees.SUBMODULE_MODE:
            found.submodules.append(path)
        else:
            found.flagged[path] = Flagged(
                blob, assume_unchanged=tag.islower(), skip_worktree=tag in "Ss"
            )
    return found


def tracked_paths(git: Git) -> list[str]:
    return command.read(git, "ls-files", "-z").fields


def symlinks(git: Git) -> list[str]:
    entries = command.each_field(git, "ls-files", "-z", "--stage")
    return [entry.partition("\t")[2] for entry in entries if entry.startswith(trees.LINK_MODE)]


def is_tracked(git: Git, path: str) -> bool:
    return bool(command.read(git, "--literal-pathspecs", "ls-files", "-z", "--", path).out)


def hidden_edits(git: Git, index: Index) -> list[str]:
    """The flagged files that differ from the index."""
    edited = []
    plain_files = []
    for path, entry in index.flagged.items():
        full = os.path.join(git.folder, path)
        if os.path.islink(full):
            target = dict(objects.contents(git, [entry.blob])).get(entry.blob)
            if target != os.fsencode(os.readlink(full)):
                edited.append(path)
        elif os.path.isfile(full):
            plain_files.append(path)
        elif not entry.skip_worktree:  # a sparse checkout leaves such files out on purpose
            edited.append(path)

    for path, blob in zip(plain_files, blobs_of(git, plain_files), strict=True):
        if blob != index.flagged[path].blob:
            edited.append(path)
    return edited


def blobs_of(git: Git, paths: Sequence[str]) -> list[str]:
    """The blob that `git add` would make of each file."""
    blobs = []
    for start in range(0, len(paths), _PATHS_PER_CALL):
        batch = paths[start : start + _PATHS_PER_CALL]
        blobs += command.run(git, "hash-object", "--", *batch).lines
    return blobs


def refresh(git: Git) -> None:
    """Tell the index which files are unchanged, after their times or modes were touched."""
    command.attempt(git.without_hooks(), "update-index", "-q", "--ignore-submodules", "--refresh")


def ignores_stat(git: Git) -> bool:
    """Under core.ignoreStat, git marks every file that it writes or stages as assume-unchanged."""
    return rare_settings.ignores_stat(command.program(), layout.require_git_dir(git.folder))


def stop_assuming_unchanged(git: Git, among: Collection[str] | None = None) -> None:
    """Make git look at the files again: at all, or at these."""
    assumed = [path for path, entry in read(git).flagged.items() if entry.assume_unchanged]
    if paths := [path for path in assumed if among is None or path in among]:
        args = ("update-index", "--no-assume-unchanged", "-z", "--stdin")
        command.write(git.without_hooks(), *args, stdin=command.nul_separated(paths))


@contextmanager
def seeing_every_edit(git: Git) -> Iterator[Git]:
    """A handle from which core.ignoreStat hides nothing. The real index stays as it is."""
    real_index = os.path.join(layout.require_git_dir(git.folder), "index")
    if not ignores_stat(git) or not os.path.exists(real_index):
        yield git
        return
    with temporary.folder() as folder:
        copy = os.path.join(folder, "index")
        files.copy_file(real_index, copy)
        scratch = git.with_settings("core.ignoreStat=false").with_index(copy)
        stop_assuming_unchanged(scratch)
        yield scratch
