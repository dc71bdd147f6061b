"""Filling a worktree with files."""

import os
import re
from collections.abc import Mapping, Sequence

from gitpolytree import files, process, text
from gitpolytree.errors import PolyError
from gitpolytree.git import layout, status
from gitpolytree.git.run import NO_HOOKS, GitError, argv_for, git

_FAILED_FILTER = re.compile(
    r"""smudge filter (\S+) failed|([\w-]+) filter-process|filter '"?([^\s"']+)"""
)


def fill(worktree: str, commit: str, workers: int = 1) -> None:
    """Make files and index match the commit. No ref moves and no hook runs."""
    parallel = ("-c", f"checkout.workers={workers}") if workers > 1 else ()
    try:
        git(
            worktree,
            *NO_HOOKS,
            *parallel,
            "read-tree",
            "--reset",
            "-u",
            "--no-recurse-submodules",
            commit,
        )
    except GitError as error:
        if match := _FAILED_FILTER.search(error.message):
            error.hint = (
                f"install or unlock the '{match[match.lastindex or 0]}' filter, then try again"
            )
        raise


def shaping_options(config: Mapping[str, str]) -> list[str]:
    """The settings that decide which bytes a checkout writes, pinned as they are now."""
    defaults = {"core.autocrlf": "false", "core.eol": "native", "core.symlinks": "true"}
    return [word for k, v in defaults.items() for word in ("-c", f"{k}={config.get(k, v)}")]


def same_attributes(cwd: str, old: str, new: str) -> bool:
    """Whether a file that two commits share is also checked out alike in both."""
    return old == new or not status.changed_paths(cwd, old, new, "--", ":(glob)**/.gitattributes")


def empty(worktree: str) -> None:
    """Take a worktree that nobody has seen yet back to having no files."""
    files.discard(os.path.join(layout.require_git_dir(worktree), "index"))
    for name in files.names_in(worktree):
        if name != ".git":
            files.remove_tree(os.path.join(worktree, name))


def run_post_checkout(worktree: str, hooks: str, commit: str) -> None:
    """Run the hook as `git worktree add` does: the clone's copy, told that all is new."""
    args = ("-c", f"core.hooksPath={hooks}", "hook", "run", "--ignore-missing", "post-checkout")
    argv = argv_for(worktree, *args, "--", "0" * len(commit), commit, "1")
    result = process.run(argv, cwd=worktree, merge=True, session=True)
    if result.code:
        raise PolyError(
            f"the post-checkout hook failed with exit code {result.code}{text.tail(result.text)}",
            f"mend {os.path.join(hooks, 'post-checkout')}, then try again",
        )


def filtered_paths(cwd: str, env: process.Env, options: Sequence[str] = ()) -> list[str]:
    """Tracked files that pass through a filter program, whose output we cannot predict."""
    args = ("ls-files", "-z", "--", ".", ":(exclude,attr:!filter)")
    return git(cwd, *options, *args, env=env).fields
