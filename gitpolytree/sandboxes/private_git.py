"""A checkout's private git dir, which is all of git that a sandbox can write.

The host never runs git in it, because its config and hooks are the agent's. Refs are read and
written as text, and objects are copied out by the clone's own git, which checks each one.
"""

import os
import time
from os.path import join
from typing import NamedTuple

from gitpolytree import files
from gitpolytree.config.settings import Config, xdg
from gitpolytree.git import config as git_config
from gitpolytree.git import layout, refs, sandboxed
from gitpolytree.git.handle import Git
from gitpolytree.sandboxes import confined

_FIXED_SETTINGS = {
    "core.repositoryformatversion": "1",
    "core.logallrefupdates": "true",
    "gc.auto": "0",
}
# These shape the worktree's files. None of them can name a program, a host or a token.
_CARRIED_SETTINGS = (
    "core.autocrlf",
    "core.eol",
    "core.filemode",
    "core.ignorecase",
    "core.precomposeunicode",
    "core.sparsecheckout",
    "core.sparsecheckoutcone",
    "core.symlinks",
    "extensions.objectformat",
    "index.sparse",
    "user.email",
    "user.name",
)


class HeadPosition(NamedTuple):
    """Where a HEAD is."""

    branch: str | None
    commit: str | None


def position(private: str) -> HeadPosition:
    line = confined.read(private, "HEAD").strip()
    if refs.OBJECT_ID.fullmatch(line):
        return HeadPosition(branch=None, commit=line)
    branch = line.removeprefix("ref: refs/heads/")
    if not refs.is_branch_name(branch):
        return HeadPosition(branch=None, commit=None)
    return HeadPosition(branch, branch_tip(private, branch))


def branch_tip(private: str, branch: str) -> str | None:
    ref = f"refs/heads/{branch}"
    tip = confined.read(private, ref).strip() or _packed_ref(private, ref)
    return tip if refs.OBJECT_ID.fullmatch(tip) else None


def used_branches(private: str) -> dict[str, str]:
    """The tip of each branch that git inside made or moved. The copied ones have no log."""
    names = filter(refs.is_branch_name, confined.files_below(private, "logs/refs/heads"))
    return {name: tip for name in names if (tip := branch_tip(private, name))}


def has_stash(private: str) -> bool:
    return bool(confined.read(private, "refs/stash") or _packed_ref(private, "refs/stash"))


def _packed_ref(private: str, ref: str) -> str:
    for line in confined.read(private, "packed-refs").split("\n"):
        object_id, _, name = line.partition(" ")
        if name == ref:
            return object_id
    return ""


def set_ref(private: str, ref: str, commit: str) -> None:
    confined.write(private, ref, f"{commit}\n")


def mirror(
    git: Git, private: str, config: Config, on_host: HeadPosition, index: str | None = None
) -> None:
    """Make the private git dir show the checkout's HEAD, and its own index or the one given.

    What else is in it stays.
    """
    os.makedirs(private, exist_ok=True)
    if not confined.read(private, "HEAD"):
        _create(git, private, config)
    _copy_rules(git.folder, private, config)
    _copy_index(layout.require_git_dir(git.folder), private, index)

    commit = on_host.commit or ""
    if on_host.branch:
        set_ref(private, f"refs/heads/{on_host.branch}", commit)
        confined.write(private, "HEAD", f"ref: refs/heads/{on_host.branch}\n")
    else:
        set_ref(private, "HEAD", commit)


def mirror_operation(worktree: str, private: str) -> None:
    """Show a hook that the commit which is being made is a merge, or a replay."""
    for name in ("MERGE_HEAD", "MERGE_MSG", "ORIG_HEAD", "CHERRY_PICK_HEAD", "REBASE_HEAD"):
        _copy_if_present(layout.require_git_dir(worktree), name, private)


def mirror_upstream(private: str, config: Config, branch: str | None) -> None:
    """Make `@{upstream}` work, by which hooks find what is not pushed yet. No URL goes in."""
    remote = config.git.get(f"branch.{branch}.remote", "")
    merge = config.git.get(f"branch.{branch}.merge")
    lines = []
    if branch and merge and remote in config.remotes:
        refspec = f"+refs/heads/*:refs/remotes/{remote}/*"
        lines += [
            f"[remote {git_config.quoted(remote)}]",
            f"\tfetch = {git_config.quoted(refspec)}",
        ]
        lines += [
            f"[branch {git_config.quoted(branch)}]",
            f"\tremote = {git_config.quoted(remote)}",
        ]
        lines.append(f"\tmerge = {git_config.quoted(merge)}")
    include_settings(private, "upstream-settings", "\n".join(lines) + "\n")


def include_settings(private: str, name: str, settings: str) -> None:
    """Write settings to a file of their own, so that those which the agent made can stay."""
    confined.write(private, name, settings)
    include = f"[include]\n\tpath = {name}\n"
    config = confined.read(private, "config")
    if include not in config:
        confined.write(private, "config", f"{config}\n{include}")


def _create(git: Git, private: str, config: Config) -> None:
    os.makedirs(join(private, "refs"), exist_ok=True)
    confined.write(private, "config", _config_file(config))
    own_objects = sandboxed.object_folders(git.folder)[0]
    confined.write(private, "objects/info/alternates", f"{own_objects}\n")
    confined.write(private, "packed-refs", sandboxed.as_packed_refs(git))


def _config_file(config: Config) -> str:
    carried = {key: config.git[key] for key in _CARRIED_SETTINGS if key in config.git}
    lines = []
    for key, value in (_FIXED_SETTINGS | carried).items():
        section, _, name = key.partition(".")
        lines += [f"[{section}]", f"\t{name} = {git_config.quoted(value)}"]

    # Without its filter, git-crypt's secrets would be committed in the clear. It is better to fail.
    for key in config.git:
        if key.startswith("filter.") and key.endswith(".clean"):
            name = key.removeprefix("filter.").removesuffix(".clean")
            lines += [f"[filter {git_config.quoted(name)}]", "\trequired = true"]
    return "\n".join(lines) + "\n"


def _copy_rules(worktree: str, private: str, config: Config) -> None:
    """What says which files are ignored or checked out, and where a shallow history ends."""
    own_dir = layout.require_git_dir(worktree)
    common_dir = layout.common_dir(worktree)

    usual_ignores = join(xdg("CONFIG", ".config"), "git", "ignore")
    users_ignores = os.path.expanduser(config.git.get("core.excludesfile", usual_ignores))
    excludes = [files.read_text(users_ignores), files.read_text(join(common_dir, "info/exclude"))]
    confined.write(private, "info/exclude", "\n".join(excludes))

    _copy_if_present(common_dir, "shallow", private)
    _copy_if_present(common_dir, "info/attributes", private)
    _copy_if_present(own_dir, "info/sparse-checkout", private)


def _copy_index(git_dir: str, private: str, index: str | None) -> None:
    for name in files.names_in(git_dir):
        if name.startswith("sharedindex."):
            _copy_if_present(git_dir, name, private)

    # The old index may be all that names what the agent staged.
    confined.rename(private, "index", f"index.before-{time.time_ns()}")
    # Git compares the index's own time with the files' to tell which entries it can trust.
    index = index or join(git_dir, "index")
    confined.write(private, "index", files.read_bytes(index) or b"", os.stat(index).st_mtime_ns)


def _copy_if_present(git_dir: str, name: str, private: str) -> None:
    if content := files.read_bytes(join(git_dir, name)):
        confined.write(private, name, content)
