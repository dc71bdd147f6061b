"""Where a repo keeps things (gitrepository-layout(5)), found without starting a process."""

import os
from contextlib import AbstractContextManager
from os.path import basename, dirname, exists, isdir, isfile, join, realpath

from gitpolytree import files
from gitpolytree.errors import NotFoundError
from gitpolytree.git.run import attempt

_OPERATIONS = (
    ("rebase-merge", "rebase"),
    ("rebase-apply/applying", "am"),
    ("rebase-apply", "rebase"),
    ("MERGE_HEAD", "merge"),
    ("CHERRY_PICK_HEAD", "cherry-pick"),
    ("REVERT_HEAD", "revert"),
    ("sequencer", "cherry-pick"),
    ("BISECT_LOG", "bisect"),
)


def pointer(file: str, prefix: str = "") -> str | None:
    """The path that one of git's one-line files names."""
    line = files.read_text(file).rstrip("\r\n")
    if not line or not line.startswith(prefix):
        return None
    return os.path.normpath(join(dirname(file), line.removeprefix(prefix)))


def point_to(worktree: str, admin: str) -> None:
    """Written in place: a crash must not leave a draft among the user's files."""
    with files.writable(worktree):
        files.discard(join(worktree, ".git"))
        with open(join(worktree, ".git"), "xb") as file:
            file.write(os.fsencode(f"gitdir: {admin}\n"))


def git_dir(path: str) -> str | None:
    """The git folder of the checkout or bare repo whose top is `path`."""
    dot_git = f"{path.rstrip('/')}/.git"
    found = dot_git if isdir(dot_git) else pointer(dot_git, "gitdir: ") or path
    valid = isfile(f"{found}/HEAD") and (isdir(f"{found}/objects") or isfile(f"{found}/commondir"))
    return found if valid else None


def require_git_dir(path: str) -> str:
    found = git_dir(path)
    if not found:
        raise NotFoundError(f"no git repository at {path}", "if it moved: git poly doctor --fix")
    return found


def common_dir(path: str) -> str:
    own = require_git_dir(path)
    return (isfile(link := f"{own}/commondir") and pointer(link)) or own


def clone_of(path: str) -> str:
    """The main checkout, or bare folder, of the repo that `path` is a worktree of."""
    path = realpath(path)
    common = realpath(common_dir(path))
    above = git_dir(dirname(common))
    if above and realpath(above) == common:
        return dirname(common)
    return common if exists(join(require_git_dir(path), "commondir")) else path


def enclosing(path: str) -> str | None:
    return next((folder for folder in files.ancestors(path) if git_dir(folder)), None)


def repo_name(path: str) -> str:
    name = basename(path)
    return basename(dirname(path)) if name in (".git", ".bare") else name.removesuffix(".git")


def uses_reftable(git_folder: str) -> bool:
    return isdir(join(git_folder, "reftable"))


def registered_path(admin: str) -> str | None:
    dot_git = pointer(join(admin, "gitdir"))
    return dirname(dot_git) if dot_git else None


def registrations(clone: str) -> dict[str, str]:
    """Each linked worktree's path, with the folder that git keeps for it."""
    parent = join(common_dir(clone), "worktrees")
    admins = (join(parent, name) for name in files.names_in(parent))
    return {path: admin for admin in admins if (path := registered_path(admin))}


def health(worktree: str) -> str:
    """`ok`, `missing`, or `broken` when the worktree and its clone have lost each other."""
    admin = pointer(join(worktree, ".git"), "gitdir: ")
    registered = admin and registered_path(admin)
    if registered and (registered == worktree or realpath(registered) == realpath(worktree)):
        return "ok"
    return "broken" if files.names_in(worktree) else "missing"


def operation(admin: str, unsafe: bool = False) -> str | None:
    """The unfinished operation in a worktree. In an `unsafe` git folder, git is not run."""
    for marker, name in _OPERATIONS:
        if exists(f"{admin}/{marker}"):
            return name
    if uses_reftable(admin) and not unsafe:
        for ref, name in (("CHERRY_PICK_HEAD", "cherry-pick"), ("REVERT_HEAD", "revert")):
            if attempt("/", f"--git-dir={admin}", "rev-parse", "-q", "--verify", ref).code == 0:
                return name
    return None


def operation_in(worktree: str) -> str | None:
    return operation(require_git_dir(worktree))


def branch_in_operation(admin: str) -> str | None:
    """The branch that a rebase or bisect has detached from."""
    for name in ("rebase-merge/head-name", "rebase-apply/head-name", "BISECT_START"):
        if line := files.read_text(join(admin, name)).strip():
            return line.removeprefix("refs/heads/")
    return None


def current_branch(worktree: str) -> str | None:
    admin = git_dir(worktree)
    if not admin:
        return None
    if uses_reftable(admin):
        ref = attempt(worktree, "symbolic-ref", "-q", "HEAD").text
    else:
        ref = files.read_text(join(admin, "HEAD")).rstrip("\n").removeprefix("ref: ")
    return ref.removeprefix("refs/heads/") if ref.startswith("refs/heads/") else None


def repo_lock(clone: str) -> AbstractContextManager[None]:
    """Git fails, where it could wait, if two of us fetch or change worktrees or config at once."""
    return files.lock(common_dir(clone))


def borrowing(objects: str) -> dict[str, str]:
    """An environment in which git also reads this object folder, whatever is in its name."""
    quoted = objects.replace("\\", "\\\\").replace('"', '\\"').replace("\n", "\\n")
    return {"GIT_ALTERNATE_OBJECT_DIRECTORIES": f'"{quoted}"'}
