"""Working with a worktree's git dir while it is apart from its files, as it is in the trash."""

import os
import re
from collections.abc import Collection, Sequence
from os.path import join

from gitpolytree import files
from gitpolytree.git import command, layout, refs
from gitpolytree.git.handle import Git

_SEQUENCER_STEP = re.compile(r"^[a-z]+ (?:-[Cc] )?([0-9a-f]{4,64})\b", re.M)
_NAMES_NO_STATE = re.compile(r"index|sharedindex\.|modules|reftable|lfs|FETCH_HEAD|.*MSG$")
_OWN_REFS = ("refs/worktree", "refs/bisect", "refs/rewritten")
_REFTABLE_HEADS = (
    "HEAD",
    "ORIG_HEAD",
    "REBASE_HEAD",
    "CHERRY_PICK_HEAD",
    "REVERT_HEAD",
    "MERGE_AUTOSTASH",
    "AUTO_MERGE",
)


def handle(git_dir: str) -> Git:
    """Git on that git dir alone. The work tree overrides a submodule's core.worktree."""
    git = Git("/", git_dir, work_tree="/", hooks=False)
    return git.with_env(GIT_NO_REPLACE_OBJECTS="1")


def set_clone(git_dir: str, clone: str) -> None:
    """Let a git dir that lies outside its clone find the clone's refs and objects."""
    files.write_if_changed(join(git_dir, "commondir"), layout.common_dir(clone) + "\n")


def prepare_registration(git_dir: str, worktree: str | None) -> None:
    """Make a git dir ready to be renamed into its clone's `worktrees` folder.

    Without a `worktree`, it goes on naming the place that it named before.
    """
    files.write(join(git_dir, "commondir"), "../..\n")
    if worktree:
        files.write(join(git_dir, "gitdir"), join(worktree, ".git") + "\n")


def set_work_tree(git_dir: str, work_tree: str) -> None:
    """Tell a submodule's git dir where its files are."""
    args = ("config", "--file", join(git_dir, "config"), "core.worktree", work_tree)
    command.write(Git("/"), *args)


def named_objects(git_dir: str) -> set[str]:
    """What HEAD, its reflog, the worktree's own refs and an unfinished operation name.

    Some names may be abbreviated, and some may name nothing.
    """
    named: set[str] = set()
    for path, entry in files.walk(git_dir, lambda path: not _NAMES_NO_STATE.match(path)):
        if entry.is_file(follow_symlinks=False) and not _NAMES_NO_STATE.match(path):
            content = files.read_text(entry.path)
            named.update(refs.OBJECT_ID.findall(content), _SEQUENCER_STEP.findall(content))
    if layout.uses_reftable(git_dir):
        git = handle(git_dir)
        named.update(own_ref_tips(git_dir))
        named.update(command.attempt(git, "rev-list", "--walk-reflogs", "HEAD", "--").lines)
        heads = command.one_per_line(_REFTABLE_HEADS)
        found = command.read(git, "cat-file", "--batch-check=%(objectname)", stdin=heads)
        named.update(refs.OBJECT_ID.findall(found.text))
    return {name for name in named if name.strip("0")}


def own_ref_tips(git_dir: str) -> list[str]:
    """Where the refs that belong to this worktree alone are."""
    if layout.uses_reftable(git_dir):
        return list(refs.read(handle(git_dir), _OWN_REFS).values())
    tips = []
    for _, entry in files.walk(join(git_dir, "refs")):
        tips += refs.OBJECT_ID.findall(files.read_text(entry.path))
    return tips


def head_commit(git: Git) -> str | None:
    return command.attempt(git, "rev-parse", "-q", "--verify", "HEAD").text or None


def has_staged_changes(git: Git) -> bool:
    return command.attempt(git, "diff-index", "--cached", "--quiet", "HEAD", "--").code != 0


def staged_blobs(git: Git, commit: str) -> list[str]:
    """The content that the index has and the commit lacks."""
    args = ("diff-index", "--cached", "--raw", "-z", "--no-abbrev", "--no-renames")
    fields = command.read(git, *args, "--ignore-submodules=all", commit, "--").fields
    blobs = [facts.split(" ")[3] for facts in fields[::2]]
    return [blob for blob in blobs if blob.strip("0")]


def indexed_objects(git: Git, except_in: str) -> list[str]:
    """The objects that the index needs, without those in the tree of that commit, if any."""
    options = ["--objects", "--no-object-names", "--missing=allow-any", "--ignore-missing"]
    options += ["--single-worktree", "--indexed-objects", "--stdin"]
    excluded = [f"^{except_in}^{{tree}}"] if except_in else []
    return command.read(git, "rev-list", *options, stdin=command.one_per_line(excluded)).lines


def index_packs(clone: Git, folder: str) -> None:
    """Make an object folder readable. The first release saved its packs without an index."""
    for name in files.names_in(join(folder, "pack")):
        stem = join(folder, "pack", name.removesuffix(".pack"))
        if name.endswith(".pack") and not os.path.exists(f"{stem}.idx"):
            command.run(clone, "index-pack", f"{stem}.pack")


def packed_objects(clone: Git, folder: str) -> set[str]:
    """Every object in an object folder of ours."""
    if not os.path.isdir(folder):
        return set()
    alone = clone.with_env(GIT_OBJECT_DIRECTORY=folder)
    args = ("cat-file", "--batch-all-objects", "--batch-check=%(objectname)")
    return set(command.read(alone, *args).lines)


def drop_from_reflog(git_dir: str, gone: Collection[str]) -> None:
    """Take these commits out of HEAD's reflog, where `git fsck` would report them as missing."""
    if layout.uses_reftable(git_dir):
        never = ("--expire=never", "--expire-unreachable=never")
        command.attempt(handle(git_dir), "reflog", "expire", "--stale-fix", *never, "HEAD")
        return

    # That command does nothing while HEAD's branch is yet to be made again.
    log = join(git_dir, "logs", "HEAD")
    if not os.path.exists(log):
        return
    kept = []
    for line in files.read_text(log).removesuffix("\n").split("\n"):
        old_and_new = line.split(" ")[:2]
        if not any(commit in gone for commit in old_and_new):
            kept.append(f"{line}\n")
    files.write(log, "".join(kept))


def check_out_copy(git: Git, commit: str, paths: Sequence[str], scratch: str, umask: int) -> str:
    """Check these files out below a scratch folder, with git's filters and conversions.

    Returns the folder that holds them.
    """
    tree = join(scratch, "tree")
    os.makedirs(tree)
    there = git._replace(folder=tree, work_tree=tree).with_index(join(scratch, "index"))
    there = there.with_settings("core.sparseCheckout=false")
    command.run(there, "read-tree", commit)
    names = command.nul_separated(paths)
    command.run(there, "checkout-index", "-z", "--stdin", stdin=names, umask=umask)
    return tree


def complete_checkout(git: Git) -> list[str]:
    """Write the files that an interrupted checkout had not reached, and overwrite none.

    Returns those that could not be written, as when a filter still fails.
    """
    if not os.path.exists(join(layout.require_git_dir(git.folder), "index")):
        command.run(git, "read-tree", "HEAD")
    command.attempt(git, "checkout-index", "--all", "--quiet")
    return command.attempt(git, "ls-files", "-z", "--deleted").fields
