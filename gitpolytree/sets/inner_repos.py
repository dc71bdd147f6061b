"""Repos inside a member. A commit in the member takes none of their files."""

import os
from collections.abc import Sequence

from gitpolytree import files, text
from gitpolytree.errors import RefusedError
from gitpolytree.git import commit as git_commit
from gitpolytree.git import index, status
from gitpolytree.git.handle import Git
from gitpolytree.git.status import Changes
from gitpolytree.sets.model import Member


def refuse_undeclared(member: Member, nested_repos: Sequence[str]) -> None:
    """Git would commit only the id of such a repo's HEAD, and none of its files."""
    undeclared = git_commit.not_submodules(member.git, nested_repos)
    if not undeclared:
        return
    first = undeclared[0]
    dot_git = files.shorten(os.path.join(member.path, first, ".git"))
    add = text.git_command(member.path, "submodule", "add", "URL", first)
    hint = f"to commit its files, move {dot_git} away\nor make it a submodule: {add}"
    if index.is_tracked(member.git, first):
        hint = f"first take it out of the index: {_unstage(member, first)}\nthen, {hint}"
    raise RefusedError(
        f"{text.listing(undeclared)} is a nested repo, so git would leave its files out", hint
    )


def _unstage(member: Member, path: str) -> str:
    """With --cached, -f touches no file. Git wants it once the repo has made another commit."""
    return text.git_command(member.path, "--literal-pathspecs", "rm", "--cached", "-f", "--", path)


def step_before_commit(member: Member, changes: Changes) -> str | None:
    """The command without which a commit in the member would be refused, or leave work out."""
    if staged := git_commit.not_submodules(member.git, changes.staged_repos):
        return _unstage(member, staged[0])
    if changes.edited_submodules:
        return commit_inside(member.git, changes.edited_submodules[0])
    return None


def commit_inside(git: Git, submodule: str) -> str:
    """The next command towards committing a submodule's edits. The innermost comes first."""
    inside = Git(os.path.join(git.folder, submodule), hooks=False)
    changes = status.changes(inside)
    if changes.edited_submodules:
        return commit_inside(inside, changes.edited_submodules[0])
    if changes.untracked:
        return text.git_command(inside.folder, "add", "-A")
    return text.git_command(inside.folder, "commit", "-a", "-m", "MESSAGE")
