"""What differs between HEAD, the index and the files, whatever the user's config would hide."""

import os
from typing import NamedTuple

from gitpolytree.git import command, commit, index, trees
from gitpolytree.git.handle import Git
from gitpolytree.git.trees import TreeEntry

# A path's place in the index, by stage: 0 as a rule, 1 to 3 in a conflict, none if it is removed.
Stages = dict[int, TreeEntry]


class Changes(NamedTuple):
    head: str | None  # None before the first commit
    branch: str | None  # None if HEAD is detached
    staged: dict[str, Stages]
    conflicted: dict[str, Stages]
    modified: list[str]
    intended: list[str]  # those of the modified paths that `git add -N` announced
    untracked: list[str]  # a folder ends in a slash
    ignored: list[str]  # likewise; only `every_change` lists them
    edited_submodules: list[str]  # those of the modified paths that have changes inside them
    unmoved_submodules: list[str]  # those of them that are still at the commit of the index
    staged_repos: list[str]  # inner repos that are staged or announced, be they submodules or not

    @classmethod
    def none(cls) -> "Changes":
        return cls(None, None, {}, {}, [], [], [], [], [], [], [])

    @property
    def tracked(self) -> list[str]:
        return sorted({*self.staged, *self.modified, *self.conflicted})

    @property
    def staged_entries(self) -> list[tuple[str, TreeEntry]]:
        return [(path, stages[0]) for path, stages in self.staged.items() if 0 in stages]

    @property
    def stageable(self) -> list[str]:
        """The modified paths in which `git add` would find something."""
        return [path for path in self.modified if path not in self.unmoved_submodules]

    @property
    def dirty(self) -> bool:
        return bool(self.staged or self.modified or self.untracked or self.conflicted)

    def counts(self) -> dict[str, int]:
        return {
            "conflicted": len(self.conflicted),
            "staged": len(self.staged),
            "modified": len(self.modified),
            "untracked": len(self.untracked),
        }

    def summary(self) -> str:
        return ", ".join(f"{number} {kind}" for kind, number in self.counts().items() if number)


def changes(git: Git, *, refresh_index: bool = False) -> Changes:
    """With `refresh_index`, git may save what it learns, as plain `git status` does."""
    if not refresh_index:
        git = git.with_env(GIT_OPTIONAL_LOCKS="0")
    with index.seeing_every_edit(git) as seeing:
        return _status(seeing, "--untracked-files=normal")


def every_change(git: Git) -> Changes:
    """Also each file of an untracked folder, and what is ignored. A folder left is a repo."""
    unlocked = git.with_env(GIT_OPTIONAL_LOCKS="0")
    return _status(unlocked, "--untracked-files=all", "--ignored=matching")


def _status(git: Git, *options: str) -> Changes:
    form = ("--porcelain=v2", "-z", "--branch", "--no-ahead-behind", "--no-renames")
    output = command.run(git, "status", *form, "--ignore-submodules=none", *options)

    found = Changes.none()
    headers = {}
    for line in output.fields:
        kind, rest = line[0], line[2:]
        if kind == "#":
            key, _, value = rest.partition(" ")
            headers[key] = value
        elif kind == "?":
            found.untracked.append(rest)
        elif kind == "!":
            found.ignored.append(rest)
        elif kind == "u":
            _add_conflict(found, rest)
        else:
            _add_change(found, rest)

    head, branch = headers["branch.oid"], headers["branch.head"]
    return found._replace(
        head=None if head == "(initial)" else head,
        branch=None if branch == "(detached)" else branch,
    )


def _add_change(found: Changes, line: str) -> None:
    states, inner_repo, _, mode, mode_in_files, _, object_id, path = _split(line, 8)
    in_index, in_files = states[0], states[1]
    if in_index != ".":
        entry = trees.entry_or_none(mode, object_id)
        found.staged[path] = {0: entry} if entry else {}
    if in_files != ".":
        found.modified.append(path)
    if in_files == "A":
        found.intended.append(path)

    is_staged_repo = in_index != "." and mode == trees.SUBMODULE_MODE
    if is_staged_repo or (in_files == "A" and mode_in_files == trees.SUBMODULE_MODE):
        found.staged_repos.append(path)
    # After an S come C for another commit, M for edits and U for untracked files, or else dots.
    if inner_repo.startswith("S") and inner_repo[2:] != "..":
        found.edited_submodules.append(path)
        if inner_repo[1] != "C" and in_files == "M":
            found.unmoved_submodules.append(path)


def _add_conflict(found: Changes, line: str) -> None:
    words = _split(line, 10)
    modes, object_ids, path = words[2:5], words[6:9], words[9]
    stages = found.conflicted[path] = {}
    for stage, mode, object_id in zip((1, 2, 3), modes, object_ids, strict=True):
        if entry := trees.entry_or_none(mode, object_id):
            stages[stage] = entry


def _split(line: str, count: int) -> list[str]:
    """The last word is a path, which may hold spaces."""
    return line.split(" ", count - 1)


def untracked(git: Git) -> list[str]:
    """Each untracked file that is not ignored. A nested repo is one entry, ending in a slash."""
    return command.read(git, "ls-files", "-z", "--others", "--exclude-standard").fields


def nested_repos(git: Git, found: Changes) -> list[str]:
    """The staged or untracked repos that are not submodules. Git takes none of their files."""
    repos = list(found.staged_repos)
    if any(path.endswith("/") for path in found.untracked):
        repos += [os.path.normpath(path) for path in untracked(git) if path.endswith("/")]
    return commit.not_submodules(git, repos)
