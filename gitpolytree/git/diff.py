"""Patches that miss nothing and that apply, whatever the user's config. No index is touched."""

import os
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from enum import Enum
from typing import IO

from gitpolytree import files, temporary
from gitpolytree.git import command, index, layout, objects
from gitpolytree.git.handle import Git

_SETTINGS = ("diff.autoRefreshIndex=true", "core.ignoreStat=false", "core.checkStat=default")


class Form(Enum):
    """Each value is the options that give it."""

    PATCH = ("--no-color", "--no-textconv", "--binary", "--unified=3")
    TO_READ_IN_COLOUR = ("--color=always",)
    NUMSTAT = ("--numstat", "-z", "--no-renames", "--no-color", "--no-textconv")


@contextmanager
def _scratch(git: Git) -> Iterator[tuple[Git, str]]:
    """A handle with an index and new objects of its own, and the file of that index."""
    with temporary.folder() as folder:
        index_file = os.path.join(folder, "index")
        private = objects.writing_to(git.without_hooks(), os.path.join(folder, "objects"))
        yield private.with_index(index_file), index_file


@contextmanager
def seeing_all_files(git: Git, *, untracked: Sequence[str], hidden: Sequence[str]) -> Iterator[Git]:
    """A handle whose diff with the files also shows the untracked ones, but for the `hidden`."""
    real_index = os.path.join(layout.require_git_dir(git.folder), "index")
    with _scratch(git.with_settings(*_SETTINGS)) as (scratch, index_file):
        # The copy keeps the index's time, since git trusts only the entries that are older.
        files.copy_file(real_index, index_file)
        if index.ignores_stat(git):
            index.stop_assuming_unchanged(scratch)
        if set(untracked) - set(hidden):
            left_out = [f":(exclude,literal){path}" for path in hidden]
            options = ("--intent-to-add", "--sparse", "--no-all")
            command.read(scratch, "add", *options, "--", ".", *left_out)
        yield scratch


def tree_with_files(scratch: Git, folder: str, paths: Sequence[str]) -> str:
    """The tree of the scratch index, with each of these paths as it is, or is not, in `folder`."""
    git_dir = layout.require_git_dir(scratch.folder)
    there = scratch._replace(folder=folder, git_dir=git_dir, work_tree=folder)
    options = ("--add", "--remove", "--replace", "-z", "--stdin")
    command.run(there, "update-index", *options, stdin=command.nul_separated(paths))
    return command.run(scratch, "write-tree", "--missing-ok").text


def write(
    git: Git,
    out: IO[bytes],
    *,
    old: str,
    new: str | None,
    form: Form,
    prefix: str,
    paths: Sequence[str] = (),
    left_out: Sequence[str] = (),
) -> None:
    """Write how `new`, or else the worktree, differs from `old`."""
    options = ["--no-ext-diff", "--no-relative", "--submodule=short", *form.value]
    options += ["--ignore-submodules=dirty", "--ita-invisible-in-index"]
    options += [f"--src-prefix=a/{prefix}/", f"--dst-prefix=b/{prefix}/"]
    pathspecs = [*paths, *(f":(exclude,literal){path}" for path in left_out)]
    revisions = [old, new] if new else [old]
    command.run(git, "diff", *options, *revisions, "--", *pathspecs, stdout=out)
