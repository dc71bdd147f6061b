"""Filling a new worktree with files."""

import os
import re

from gitpolytree import files, text
from gitpolytree.errors import PolyError
from gitpolytree.git import command, layout, trees
from gitpolytree.git.handle import Git, GitError
from gitpolytree.process import Env

# Git's message names a failed filter, or else only its program.
_FAILED_FILTER = (
    r"smudge filter (\S+) failed",
    r"([\w-]+) filter-process",
    r"""filter '"?([^\s"']+)""",
)


def fill(git: Git, commit: str, workers: int = 1) -> None:
    """Make the files and the index match the commit. No ref moves, and no hook runs."""
    # Git is asked to speak English, so that a filter's name can be found in its message.
    git = git.without_hooks().with_env(LANGUAGE="C")
    if workers > 1:
        git = git.with_settings(f"checkout.workers={workers}")
    try:
        command.run(git, "read-tree", "--reset", "-u", "--no-recurse-submodules", commit)
    except GitError as error:
        for pattern in _FAILED_FILTER:
            if match := re.search(pattern, error.message):
                error.hint = f"install or unlock the '{match[1]}' filter, then try again"
                break
        raise


def fill_index(git: Git, commit: str) -> None:
    """Make the index alone match the commit, after a `fill` that has not ended well."""
    files.discard(os.path.join(layout.require_git_dir(git.folder), "index.lock"))
    command.run(git, "read-tree", commit)


def empty(worktree: str) -> None:
    """Take a worktree that nobody has seen yet back to having no files."""
    files.discard(os.path.join(layout.require_git_dir(worktree), "index"))
    for name in files.names_in(worktree):
        if name != ".git":
            files.remove_tree(os.path.join(worktree, name))


def same_attributes(git: Git, old: str, new: str) -> bool:
    """Whether a file that two commits share is also checked out alike in both."""
    return not trees.changes(git, old, new, ":(glob)**/.gitattributes")


def switch(git: Git, branch: str) -> None:
    """Go to a branch, without running hooks or overwriting ignored files."""
    command.run(git.without_hooks(), "checkout", "--quiet", "--no-overwrite-ignore", branch, "--")


def detach(git: Git, commit: str) -> None:
    command.run(git.without_hooks(), "checkout", "--quiet", "--detach", commit)


def run_post_checkout(
    git: Git, hooks_folder: str, commit: str, env: Env, *, is_elsewhere: bool
) -> None:
    """Run the hook as `git worktree add` does: the clone's copy, told that everything is new.

    `is_elsewhere` says that git would not find that copy from the worktree.
    """
    if is_elsewhere:  # the setting also reaches each git that the hook starts, in whatever repo
        git = git.with_settings(f"core.hooksPath={hooks_folder}")
    hook = ("--ignore-missing", "post-checkout", "--", "0" * len(commit), commit, "1")
    result = command.attempt(git, "hook", "run", *hook, own_session=True, env=env)
    if result.code:
        said = text.tail(result.err or result.text)
        raise PolyError(
            f"the post-checkout hook failed with exit code {result.code}{said}",
            f"fix {os.path.join(hooks_folder, 'post-checkout')}, then try again",
        )
