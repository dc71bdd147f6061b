"""Making again the files that were taken out of an entry."""

import os
from collections.abc import Iterator
from contextlib import contextmanager
from os.path import join

from gitpolytree import files
from gitpolytree.git import checkout
from gitpolytree.git.run import NO_HOOKS, git, nul_separated
from gitpolytree.sets import moving
from gitpolytree.sets.trash import objects
from gitpolytree.sets.trash.entry import Entry, Item, Rebuild


@contextmanager
def checked_out(entry: Entry, item: Item, step: Rebuild, filtered: bool = True) -> Iterator[str]:
    """A scratch folder with the step's files; with no paths, all that are on disk in the entry."""
    scratch = entry.part("scratch", item)
    tree, index = join(scratch, "tree"), join(scratch, "index")
    files.remove_tree(scratch)
    os.makedirs(tree)
    admin = entry.part("git", item, dict(item.submodules).get(step.submodule, ""))
    options = [
        *NO_HOOKS,
        *step.options,
        "-c",
        "core.sparseCheckout=false",
        "-c",
        "core.fsmonitor=false",
    ]
    options += ["-c", "core.splitIndex=false", f"--git-dir={admin}", f"--work-tree={tree}"]
    env = {"GIT_INDEX_FILE": index, **objects.readable(entry, item)}
    try:
        git(tree, *options, "read-tree", step.commit, env=env)
        paths = git(tree, *options, "ls-files", "-z", env=env).fields
        if wanted := set(step.paths):
            paths = [path for path in paths if not wanted.isdisjoint(files.ancestors(path))]
        else:
            home = entry.part("files", item, step.submodule)
            unsure = set() if filtered else set(checkout.filtered_paths(tree, env, options))
            paths = [p for p in paths if p not in unsure and os.path.lexists(join(home, p))]
        args = (*options, "checkout-index", "-z", "--stdin")
        git(tree, *args, env=env, stdin=nul_separated(paths), umask=step.umask)
        yield tree
    finally:
        files.remove_tree(scratch)


def fill_in(entry: Entry, item: Item) -> None:
    for step in item.rebuild:
        with checked_out(entry, item, step) as tree:
            moving.merge(tree, os.path.normpath(entry.part("files", item, step.submodule)))
    for path in item.copies:
        source, target = join(item.member.source, path), entry.part("files", item, path)
        if os.path.isfile(source) and not os.path.lexists(target):
            os.makedirs(os.path.dirname(target), exist_ok=True)
            files.copy_file(source, target, entry.path)
