"""Sets that nobody recorded: linked worktrees on one branch in two or more repos."""

import os
from collections.abc import Iterable

from gitpolytree.git import layout, scan
from gitpolytree.model import Member, Record, Repo
from gitpolytree.sets.store import Store, enclosing_root, folder_of


def discover(store: Store, repos: Iterable[Repo], recorded: Iterable[Record]) -> list[Record]:
    taken = {member.path for record in recorded for member in record.members}
    candidates: dict[str, tuple[Repo, set[str]]] = {}
    for repo in repos:
        if layout.git_dir(repo.path):
            clone = layout.clone_of(repo.path)
            paths = set(layout.registrations(clone)) - taken - {os.path.realpath(repo.path)}
            if paths := {path for path in paths if not enclosing_root(path)}:
                candidates.setdefault(clone, (Repo(repo.name, clone), paths))
    by_branch: dict[str, dict[str, Member]] = {}
    for repo, paths in candidates.values() if len(candidates) > 1 else ():
        # In a bare repo, the default branch's worktree is the main checkout.
        main_branch = layout.current_branch(repo.path)
        for worktree in scan.linked_worktrees(repo.path):
            if worktree.path in paths and layout.health(worktree.path) == "ok":
                admin = layout.require_git_dir(worktree.path)
                branch = worktree.branch or layout.branch_in_operation(admin)
                if branch and branch != main_branch:
                    member = Member(repo.name, repo.path, worktree.path, branch)
                    by_branch.setdefault(branch, {}).setdefault(repo.name, member)
    return [
        store.place(
            Record(name, "", store.path("found", folder_of(name)), name, (*found.values(),))
        )
        for name, found in by_branch.items()
        if len(found) > 1
    ]
