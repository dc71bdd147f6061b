"""Where a repo keeps things, as gitrepository-layout(5) says, found without starting git."""

import os
from contextlib import AbstractContextManager
from os.path import basename, dirname, exists, isdir, isfile, join, realpath

from gitpolytree import files, locks
from gitpolytree.errors import NotFoundError


def read_pointer(file: str, prefix: str = "") -> str | None:
    """The path that one of git's one-line files names."""
    line = files.read_text(file).rstrip("\r\n")
    if not line or not line.startswith(prefix):
        return None
    return os.path.normpath(join(dirname(file), line.removeprefix(prefix)))


def pointed_git_dir(worktree: str) -> str | None:
    """The folder that a worktree's `.git` file names, whether or not it exists."""
    return read_pointer(join(worktree, ".git"), "gitdir: ")


def point_to(worktree: str, git_dir: str) -> None:
    """Write a worktree's `.git` file. It is written in place, so that no draft can be left."""
    with files.writable(worktree):
        files.discard(join(worktree, ".git"))
        with open(join(worktree, ".git"), "xb") as file:
            file.write(os.fsencode(f"gitdir: {git_dir}\n"))


def git_dir(path: str) -> str | None:
    """The git dir of the checkout or bare repo whose top folder is `path`."""
    found = join(path, ".git")
    if not isdir(found):
        found = pointed_git_dir(path) or path
    if isfile(f"{found}/HEAD") and (isdir(f"{found}/objects") or isfile(f"{found}/commondir")):
        return found
    return None


def require_git_dir(path: str) -> str:
    found = git_dir(path)
    if not found:
        raise NotFoundError(f"no git repository at {path}", "if it moved: git poly doctor --fix")
    return found


def common_dir(path: str) -> str:
    """The git dir that all worktrees of a repo share."""
    own = require_git_dir(path)
    return read_pointer(f"{own}/commondir") or own


def clone_of(path: str) -> str:
    """The main checkout, or the bare folder, of the repo that `path` is a worktree of."""
    path = realpath(path)
    common = realpath(common_dir(path))
    above = git_dir(dirname(common))
    if above and realpath(above) == common:
        return dirname(common)
    is_linked_worktree = exists(join(require_git_dir(path), "commondir"))
    return common if is_linked_worktree else path


def enclosing(path: str) -> str | None:
    """The top folder of the checkout or bare repo that holds the path."""
    return next((folder for folder in files.ancestors(path) if git_dir(folder)), None)


def repo_name(path: str) -> str:
    name = basename(path)
    if name in (".git", ".bare"):
        return basename(dirname(path))
    return name.removesuffix(".git")


def uses_reftable(git_dir: str) -> bool:
    return isdir(join(git_dir, "reftable"))


def is_shallow(clone: str) -> bool:
    return exists(join(common_dir(clone), "shallow"))


def grafts(clone: str) -> list[str]:
    """All that can make git see other parents for a commit than it really has."""
    common = common_dir(clone)
    texts = [files.read_text(f"{common}/{name}") for name in ("shallow", "info/grafts")]
    return [*texts, *files.names_in(f"{common}/refs/replace")]


def registered_path(git_dir: str) -> str | None:
    """Where the worktree that this git dir belongs to is, as far as git knows."""
    dot_git = read_pointer(join(git_dir, "gitdir"))
    return dirname(dot_git) if dot_git else None


def registrations(clone: str) -> dict[str, str]:
    """The git dir of each linked worktree, by the worktree's path."""
    parent = join(common_dir(clone), "worktrees")
    found = {}
    for name in files.names_in(parent):
        if path := registered_path(join(parent, name)):
            found[path] = join(parent, name)
    return found


def repo_lock(clone: str) -> AbstractContextManager[None]:
    """Git fails, where it could wait, if two of us fetch or change worktrees or config at once."""
    return locks.hold(common_dir(clone))
