"""Rebasing and merging in a worktree. The caller judges the outcome by looking at it."""

from gitpolytree.git import command, commits, merging, refs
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
# Otherwise git takes a line that begins with # for a comment, also in a finished message.
_KEEP_MESSAGES = "commit.cleanup=verbatim"


def _attempt(git: Git, *args: str) -> Completed:
    unattended = git.with_env(GIT_EDITOR="true", GIT_SEQUENCE_EDITOR="true")
    return command.attempt(unattended.with_settings(*_SETTINGS), *args)


def rebase(git: Git, *, start: str, onto: str) -> Completed:
    """Replay the commits that `start` and `onto` lack. Only one that changes nothing is dropped."""
    if commits.between(git, ["HEAD"], [start]) != commits.between(git, ["HEAD"], [start, onto]):
        start = merging.joint_commit(git, start, onto)
    options = ["--quiet", "--merge", "--reapply-cherry-picks", "--empty=drop", "--no-fork-point"]
    options += ["--no-autostash", "--no-autosquash", "--no-update-refs"]
    return _attempt(git.with_settings(_KEEP_MESSAGES), "rebase", *options, "--onto", onto, start)


def merge(git: Git, commit: str, message: str) -> Completed:
    options = ["--quiet", "--ff", "--commit", "--no-squash", "--no-autostash"]
    return _attempt(git, "merge", *options, "--no-overwrite-ignore", "-m", message, commit)


def check_out_detached(git: Git, commit: str) -> Completed:
    options = ("--quiet", "--no-overwrite-ignore", "--detach")
    return _attempt(git.without_hooks(), "checkout", *options, commit)


def resume(git: Git, operation: Operation) -> Completed:
    stopped_at = refs.commit_of(git, "REBASE_HEAD") if operation is Operation.REBASE else None
    if not stopped_at:
        return _attempt(git, operation, "--continue")

    # Git would commit the resolution by way of an editor, with its own comments in the message.
    git = git.with_settings(_KEEP_MESSAGES)
    if _is_resolved_and_staged(git):
        options = ("--quiet", "--no-verify", "--allow-empty-message", "--reuse-message", stopped_at)
        as_rebase = git.with_env(GIT_REFLOG_ACTION="rebase (continue)")
        committed = _attempt(as_rebase, "commit", *options)
        if committed.code:
            return committed
    return _attempt(git, operation, "--continue")


def _is_resolved_and_staged(git: Git) -> bool:
    if command.read(git, "ls-files", "--unmerged").out:
        return False
    args = ("diff-index", "--cached", "--quiet", "--ignore-submodules=none", "HEAD", "--")
    return command.ask(git, *args) is None


def supersede(git: Git, *, new: str, old: str, message: str, sign: bool) -> str:
    """A commit with the files of `new` that also descends from `old`.

    Merging it takes `old` for the merge base, although `new` does not have that commit.
    """
    signing = "--gpg-sign" if sign else "--no-gpg-sign"
    parents = ("-p", new, "-p", old)
    return command.run(git, "commit-tree", signing, "-m", message, *parents, f"{new}^{{tree}}").text
