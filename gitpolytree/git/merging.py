"""Trial merges, which change nothing in the clone."""

import os
from collections.abc import Sequence
from typing import NamedTuple

from gitpolytree import temporary
from gitpolytree.git import command, objects, trees
from gitpolytree.git.handle import Git

_PROBE_IDENTITY = {
    "GIT_AUTHOR_NAME": "git poly",
    "GIT_AUTHOR_EMAIL": "poly@invalid",
    "GIT_COMMITTER_NAME": "git poly",
    "GIT_COMMITTER_EMAIL": "poly@invalid",
}


class TrialMerge(NamedTuple):
    conflicts: list[str]
    differences: list[str]  # the other paths at which the result is not the expected commit


def merge_contents(git: Git, *, base: bytes, ours: bytes, theirs: bytes) -> bytes | None:
    """Merge three versions of a text. None is a conflict. No merge driver has a say in this."""
    with temporary.folder() as folder:
        paths = []
        for name, content in (("ours", ours), ("base", base), ("theirs", theirs)):
            paths.append(os.path.join(folder, name))
            with open(paths[-1], "wb") as file:
                file.write(content)
        result = command.attempt(git, "merge-file", "--stdout", "--quiet", *paths)
    return None if result.code else result.out


def _merge_trees(
    scratch: Git, parents: Sequence[str], tip: str, onto: str
) -> tuple[str, list[str]]:
    """The merged tree and its conflicts.

    merge-tree takes no merge base before git 2.40, so `onto` is made a child of the `parents`.
    """
    options = [word for parent in parents for word in ("-p", parent)]
    probe = ("commit-tree", "--no-gpg-sign", "-m", "probe", *options, f"{onto}^{{tree}}")
    child = command.run(scratch.with_env(**_PROBE_IDENTITY), *probe).text

    args = ("merge-tree", "--write-tree", "--name-only", "--no-messages", "-z", child, tip)
    result = command.attempt(scratch, *args)
    if result.code > 1 or not result.out:
        command.checked(args, result)
    tree, *listed = result.fields
    return tree, [path for path in dict.fromkeys(listed) if path]


def trial(
    git: Git,
    *,
    start: str,
    tip: str,
    onto: str,
    expected: str | None = None,
    without_shared: bool = False,
) -> TrialMerge:
    """Apply the change from `start` to `tip` on `onto`, as a three-way merge.

    With `without_shared`, commits that `tip` has merged from `onto` are no part of that change.
    """
    parents = [start, onto] if without_shared and start != onto else [start]
    with objects.scratch(git) as scratch:
        tree, conflicts = _merge_trees(scratch, parents, tip, onto)
        changed = trees.changes(scratch, tree, expected) if expected else {}
    return TrialMerge(conflicts, [path for path in changed if path not in conflicts])


def new_paths(git: Git, steps: Sequence[tuple[str, str]], onto: str) -> set[str]:
    """The paths that appear when each (start, tip) in turn is applied on `onto`."""
    paths: set[str] = set()
    with objects.scratch(git) as scratch:
        for start, tip in steps:
            tree, _ = _merge_trees(scratch, [start], tip, onto)
            changes = trees.changes(scratch, onto, tree)
            paths.update(path for path, change in changes.items() if not change.old)
            onto = tree
    return paths


def joint_commit(git: Git, one: str, other: str) -> str:
    """A commit on no branch that descends from both, for where git takes only one."""
    args = ("commit-tree", "--no-gpg-sign", "-m", "probe", "-p", one, "-p", other)
    return command.run(git.with_env(**_PROBE_IDENTITY), *args, f"{one}^{{tree}}").text


def have_edits(git: Git, merge_ids: Sequence[str]) -> bool:
    """Whether any of these merge commits holds something that merging again would not give."""
    options = ("--no-walk", "--remerge-diff", "--format=", "--no-show-signature", "--no-ext-diff")
    args = ("log", *options, "--no-relative", "--ignore-submodules=none", "--stdin")
    result = command.attempt(git, *args, stdin=command.one_per_line(merge_ids))
    return result.code != 0 or bool(result.text.strip())
