"""Repos inside a worktree. Git on the host obeys their config, which can name programs to run."""

import os
from collections.abc import Sequence

from gitpolytree import files, process
from gitpolytree.events import Events
from gitpolytree.sandboxes import confined
from gitpolytree.sets.model import Member


def find(worktree: str) -> list[str]:
    """The relative path of each `.git` below the top."""
    found = _run_find(worktree)
    # A file may well vanish while an agent works, but a folder that cannot be read could hide one.
    if any("No such file" not in line for line in found.err.splitlines()):
        process.run(["chmod", "-R", "u+rX", "."], cwd=worktree)
        found = _run_find(worktree)
    return [path.removeprefix("./") for path in found.fields if path != "./.git"]


def _run_find(worktree: str) -> process.Completed:
    argv = ["find", ".", "-iname", ".git", "-prune", "-print0"]
    return process.run(argv, cwd=worktree, env={"LC_ALL": "C"})


def disable_new(member: Member, users_repos: Sequence[str], events: Events) -> None:
    """Rename each `.git` that a sandbox has made."""
    for path in find(member.path):
        if path in users_repos:
            continue
        new_name = f".git-from-sandbox-{os.urandom(3).hex()}"
        _disable(member.path, path, new_name)
        events.warn(
            f"{member.name}: the sandbox made a nested repo, "
            f"whose config git here would obey; {path} is now {new_name}"
        )


def _disable(worktree: str, path: str, new_name: str) -> None:
    with files.writable(os.path.dirname(os.path.join(worktree, path))):
        confined.rename(worktree, path, new_name)

    # It must not pass for a bare repo now, and its files must not be committed.
    renamed = os.path.join(os.path.dirname(path), new_name)
    confined.rename(worktree, f"{renamed}/HEAD", "HEAD.disabled")
    if files.is_folder(os.path.join(worktree, renamed)):
        confined.write(worktree, f"{renamed}/.gitignore", "*\n")
