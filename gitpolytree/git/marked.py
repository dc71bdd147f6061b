"""Marked entries in a clone's own files, which are taken out again with the member."""

import os
import re
from collections.abc import Sequence

from gitpolytree import files
from gitpolytree.git import layout
from gitpolytree.git.run import attempt, git

PLACEHOLDER_PREFIX = "poly/"
_GUARD_KEY = f"includeIf.onbranch:{PLACEHOLDER_PREFIX}**.path"
_GUARD_FILE = "poly-placeholder.config"
_GUARD = """\
# Written by git poly: a placeholder branch is not pushed until it has a name.
[url "name-this-branch-first-with-git-poly-rename::"]
\tpushInsteadOf = ""
"""


def _block(worktree: str) -> re.Pattern[str]:
    return re.compile(f"^{re.escape(_opening(worktree))}\n(.*?)^# end of git poly\n", re.S | re.M)


def _opening(worktree: str) -> str:
    return f"# git poly, for {worktree!a}"


def _exclude_file(clone: str) -> str:
    return os.path.realpath(os.path.join(layout.common_dir(clone), "info", "exclude"))


def excludes(clone: str, worktree: str) -> list[str]:
    content = files.read_text(_exclude_file(clone))
    match = _opening(worktree) in content and _block(worktree).search(content)
    return match[1].splitlines() if match else []


def set_excludes(clone: str, worktree: str, patterns: Sequence[str]) -> None:
    if list(patterns) == excludes(clone, worktree):
        return
    with layout.repo_lock(clone):
        rest = _block(worktree).sub("", files.read_text(_exclude_file(clone)))
        # Ours go first: the user's last line may lack its newline.
        block = [_opening(worktree), *patterns, "# end of git poly\n"] if patterns else []
        files.write(_exclude_file(clone), "\n".join(block) + rest)


def update_push_guard(clone: str, wanted: bool) -> None:
    """Stop plain `git push` on placeholder branches, for as long as the clone has any."""
    guard = os.path.join(layout.common_dir(clone), _GUARD_FILE)
    if not wanted and not os.path.exists(guard):
        return
    with layout.repo_lock(clone):
        if git(clone, "for-each-ref", "--count=1", f"refs/heads/{PLACEHOLDER_PREFIX}").out:
            files.refresh(guard, _GUARD)
            git(clone, "config", "--local", "--replace-all", _GUARD_KEY, _GUARD_FILE, _GUARD_FILE)
        else:
            attempt(clone, "config", "--local", "--unset-all", _GUARD_KEY, _GUARD_FILE)
            files.discard(guard)
