"""Rebasing and merging in a worktree. The caller judges the outcome by looking at it."""

from gitpolytree.git import command
from gitpolytree.git.handle import REWRITING, Git
from gitpolytree.git.head import Operation
from gitpolytree.process import Completed

_SETTINGS = (
    REWRITING,
    "core.logAllRefUpdates=true",  # the reflog is how we learn what git did
    "rebase.rebaseMerges=false",
    "rerere.autoUpdate=false",  # a conflict has to stay visible as one
    "submodule.recurse=false",
)


def _attempt(git: Git, *args: str) -> Completed:
    unattended = git.with_env(GIT_EDITOR="true", GIT_SEQUENCE_EDITOR="true")
    return command.attempt(unattended.with_settings(*_SETTINGS), *args)


def rebase(git: Git, *, start: str, onto: str) -> Completed:
    """Replay every commit after `start`. Only one that turns out to change nothing is dropped."""
    options = ["--quiet", "--merge", "--reapply-cherry-picks", "--empty=drop", "--no-fork-point"]
    options += ["--no-autostash", "--no-autosquash", "--no-update-refs"]
    return _attempt(git, "rebase", *options, "--onto", onto, start)


def merge(git: Git, commit: str, message: str) -> Completed:
    options = ["--quiet", "--ff", "--commit", "--no-squash", "--no-autostash"]
    return _attempt(git, "merge", *options, "--no-overwrite-ignore", "-m", message, commit)


def check_out_detached(git: Git, commit: str) -> Completed:
    options = ("--quiet", "--no-overwrite-ignore", "--detach")
    return _attempt(git.without_hooks(), "checkout", *options, commit)


def resume(git: Git, operation: Operation) -> Completed:
    return _attempt(git, operation, "--continue")


def supersede(git: Git, *, new: str, old: str, message: str, sign: bool) -> str:
    """A commit with the files of `new` that also descends from `old`.

    Merging it takes `old` for the merge base, although `new` does not have that commit.
    """
    signing = "--gpg-sign" if sign else "--no-gpg-sign"
    parents = ("-p", new, "-p", old)
    return command.run(git, "commit-tree", signing, "-m", message, *parents, f"{new}^{{tree}}").text
