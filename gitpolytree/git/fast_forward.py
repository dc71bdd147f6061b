"""Moving a base branch forward to a feature's commits."""

from collections.abc import Mapping

from gitpolytree.git import command, index
from gitpolytree.git.handle import Git
from gitpolytree.git.trees import TreeEntry


def squashed(git: Git, *, tip: str, onto: str, message: str, sign: bool) -> str:
    """One new commit on top of `onto`, with the files of `tip`. No ref moves."""
    signing = "--gpg-sign" if sign else "--no-gpg-sign"
    args = ("commit-tree", signing, "-p", onto, f"{tip}^{{tree}}")
    utf8 = git.with_settings("i18n.commitEncoding=UTF-8")
    return command.run(utf8, *args, stdin=message.encode(errors="surrogateescape")).text


def stage(git: Git, entries: Mapping[str, TreeEntry | None], commit: str) -> None:
    """Put these entries of the commit in the index. None takes a path out. No file is touched."""
    if not entries:
        return
    absent = TreeEntry("0", "0" * len(commit))
    lines = []
    for path, entry in entries.items():
        mode, object_id = entry or absent
        lines.append(f"{mode} {object_id} 0\t{path}")
    command.write(git, "update-index", "-z", "--index-info", stdin=command.nul_separated(lines))
    index.refresh(git)


def checked_out_branch(git: Git, commit: str, why: str) -> None:
    """Move the worktree's branch, index and files. Git refuses to overwrite anything of the user's.

    The options overrule whatever the user's config says about merges.
    """
    options = ("--quiet", "--ff-only", "--no-squash", "--no-autostash", "--no-overwrite-ignore")
    command.write(git.with_env(GIT_REFLOG_ACTION=why), "merge", *options, commit)
