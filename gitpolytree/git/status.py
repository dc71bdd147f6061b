"""What differs in a worktree, whatever the user's config hides."""

import os
import re
from typing import NamedTuple

from gitpolytree import text
from gitpolytree.git import layout, refs
from gitpolytree.git.run import git

_NOTABLE_ENTRY = re.compile(rb"\0([a-zS] \d+|. 160000) (\w+) \d\t([^\0]*)")


class Changes(NamedTuple):
    head: str | None
    branch: str | None
    staged: list[str]
    modified: list[str]
    untracked: list[str]
    conflicted: list[str]
    upstream: tuple[str, int, int] | None = None  # its short name; commits ahead and behind

    @property
    def tracked(self) -> list[str]:
        return sorted({*self.staged, *self.modified, *self.conflicted})

    @property
    def dirty(self) -> bool:
        return bool(self.staged or self.modified or self.untracked or self.conflicted)

    def summary(self) -> str:
        kinds = ("conflicted", "staged", "modified", "untracked")
        return ", ".join(f"{len(paths)} {k}" for k in kinds if (paths := getattr(self, k)))


NO_CHANGES = Changes(None, None, [], [], [], [])


def changes(worktree: str, refresh: bool = False, index: str | None = None) -> Changes:
    """With `refresh`, git may save what it learns in the index, as plain `git status` does."""
    result = git(
        worktree,
        *(() if refresh else ("--no-optional-locks",)),
        *("status", "--porcelain=v2", "-z", "--branch", "--ahead-behind", "--no-renames"),
        *("--untracked-files=normal", "--ignore-submodules=none"),
        env={"GIT_INDEX_FILE": index} if index else None,
    )
    headers = {}
    found = Changes(None, None, [], [], [], [])
    for line in result.fields:
        if line[0] == "#":
            key, _, value = line[2:].partition(" ")
            headers[key] = value
        elif line[0] == "?":
            found.untracked.append(line[2:])
        elif line[0] == "u":
            found.conflicted.append(line.split(" ", 10)[10])
        else:
            for state, paths in zip(line[2:4], (found.staged, found.modified), strict=True):
                if state != ".":
                    paths.append(line.split(" ", 8)[8])
    head, branch = headers["branch.oid"], headers["branch.head"]
    if "branch.ab" in headers:
        ahead, behind = (abs(int(number)) for number in headers["branch.ab"].split())
        found = found._replace(upstream=(headers["branch.upstream"], ahead, behind))
    return found._replace(
        head=None if head == "(initial)" else head,
        branch=None if branch == "(detached)" else branch,
    )


class Index(NamedTuple):
    masked: dict[str, tuple[str, str]]  # assume-unchanged and skip-worktree: path -> flag, blob
    gitlinks: list[str]


def index(worktree: str) -> Index:
    found = Index({}, [])
    listing = b"\0" + git(worktree, "ls-files", "-z", "-v", "--stage").out
    for match in _NOTABLE_ENTRY.finditer(listing):
        kind, blob, path = map(os.fsdecode, match.groups())
        if kind.endswith("160000"):
            found.gitlinks.append(path)
        else:
            found.masked[path] = (kind[0], blob)
    return found


def hidden_edits(worktree: str, entries: Index) -> list[str]:
    """Edits that `git status` does not show."""
    edited, present = [], []
    for path, (flag, blob) in entries.masked.items():
        full = os.path.join(worktree, path)
        if os.path.islink(full):
            if git(worktree, "cat-file", "blob", blob).text != os.readlink(full):
                edited.append(path)
        elif os.path.isfile(full):
            present.append(path)
        elif flag not in "Ss":  # a sparse checkout leaves skip-worktree files out on purpose
            edited.append(path)
    for start in range(0, len(present), 500):
        batch = present[start : start + 500]
        blobs = git(worktree, "hash-object", "--", *batch).text.split()
        edited += [p for p, b in zip(batch, blobs, strict=True) if b != entries.masked[p][1]]
    return edited


def submodules(worktree: str, entries: Index) -> dict[str, Index]:
    """Every checked-out submodule, at any depth, by its path from the worktree."""
    found = {}
    for path in entries.gitlinks:
        full = os.path.join(worktree, path)
        if os.path.lexists(os.path.join(full, ".git")):
            layout.require_git_dir(full)
            found[path] = index(full)
            found |= {f"{path}/{p}": i for p, i in submodules(full, found[path]).items()}
    return found


def submodule_risk(path: str, entries: Index) -> str | None:
    """Work in a submodule that the superproject's status does not show."""
    if edits := hidden_edits(path, entries):
        return f"hidden edits in {text.listing(edits)}"
    if unfinished := layout.operation_in(path):
        return f"a {unfinished} in progress"
    if refs.has_commits(
        path, "HEAD", "--branches", "--glob=refs/stas[h]", "--not", "--remotes", "--tags"
    ):
        return "commits that are not pushed"
    return None


def untracked_files(worktree: str) -> list[str]:
    """Untracked files that are not ignored. Nested repos are left out."""
    paths = git(worktree, "ls-files", "-z", "--others", "--exclude-standard").fields
    return [path for path in paths if not path.endswith("/")]


def changed_paths(cwd: str, old: str, new: str, *options: str) -> list[str]:
    return git(cwd, "diff-tree", "-r", "-z", "--name-only", old, new, *options).fields
