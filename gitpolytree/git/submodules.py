"""Checking out submodules, and keeping them in step with their superproject.

Where the clone has a submodule already, ours is made from that one and needs no network. Its
objects are hard links or copies, which the clone's `git gc` cannot take away.
"""

import os
from os.path import join

from gitpolytree.git import command, index, layout, refs
from gitpolytree.git.handle import Git
from gitpolytree.git.index import Index

_FETCH = ("fetch", "--quiet", "--no-recurse-submodules", "--no-write-fetch-head", "--no-auto-gc")
_UPDATE = ("submodule", "--quiet", "update", "--no-recommend-shallow", "--checkout")


def _inside(git: Git, path: str) -> Git:
    return Git(join(git.folder, path), hooks=git.hooks)


def checked_out(git: Git, entries: Index) -> dict[str, Index]:
    """The index of every checked-out submodule, at any depth, by its path from the worktree."""
    found = {}
    for path in entries.submodules:
        submodule = _inside(git, path)
        if not os.path.lexists(join(submodule.folder, ".git")):
            continue
        layout.require_git_dir(submodule.folder)
        found[path] = index.read(submodule)
        for inner_path, inner_index in checked_out(submodule, found[path]).items():
            found[f"{path}/{inner_path}"] = inner_index
    return found


def obtain_commit(submodule: Git, commit: str) -> bool:
    """Fetch a commit that it lacks, as `git submodule update` would. Says whether it has it now."""
    # Its URL came from the repo, so git allows it only the protocols that are safe for those.
    git = submodule.with_env(GIT_PROTOCOL_FROM_USER="0")
    for words in ((), ("origin", commit)):
        if refs.commit_of(git, commit):
            return True
        command.attempt(git, *_FETCH, *words)
    return refs.commit_of(git, commit) is not None


def follow(git: Git, previous_commit: str) -> None:
    """After HEAD has moved, move the submodules that were where the previous commit had them."""
    if not os.path.isfile(join(git.folder, ".gitmodules")):
        return
    for path in index.read(git).submodules:
        submodule = _inside(git, path)
        if not layout.git_dir(submodule.folder):
            continue
        if refs.commit_of(submodule, "HEAD") == refs.object_of(git, f"{previous_commit}:{path}"):
            command.run(git.without_hooks(), *_UPDATE, "--recursive", "--", f":(literal){path}")


def populate(
    git: Git, original_git_dir: str | None, original_checkout: str, *, only_new: bool = False
) -> int:
    """Check out every submodule at any depth, and return how many there are.

    The `original` is the clone's own copy of this repo, where its submodules are looked for.
    With `only_new`, those that are checked out already are left as they are.
    """
    count = 0
    for name, path in _to_check_out(git).items():
        if only_new and _is_checked_out(git, path):
            continue
        original = _find_original(name, original_git_dir, join(original_checkout, path))
        _check_out(git.without_hooks(), name, path, original)
        count += 1 + populate(_inside(git, path), original, join(original_checkout, path))
    return count


def not_checked_out(git: Git) -> list[str]:
    return [path for path in _to_check_out(git).values() if not _is_checked_out(git, path)]


def _is_checked_out(git: Git, path: str) -> bool:
    return os.path.lexists(join(git.folder, path, ".git"))


def _declared(git: Git) -> dict[str, dict[str, str]]:
    """Each submodule's settings in .gitmodules, by its name."""
    if not os.path.isfile(join(git.folder, ".gitmodules")):
        return {}
    found: dict[str, dict[str, str]] = {}
    args = ("config", "-z", "--file", ".gitmodules", "--get-regexp", r"^submodule\.")
    for field in command.attempt(git, *args).fields:
        key, _, value = field.partition("\n")
        name, _, setting = key.removeprefix("submodule.").rpartition(".")
        found.setdefault(name, {})[setting] = value
    return found


def _to_check_out(git: Git) -> dict[str, str]:
    """Each submodule's path, by its name."""
    declared = _declared(git)
    if not declared:
        return {}
    in_index = index.read(git).submodules
    paths = {}
    for name, settings in declared.items():
        path = settings.get("path", "")
        if path not in in_index or settings.get("update") == "none":
            continue
        if ".." in name.split("/"):  # its git dir would be outside ours
            continue
        if os.path.isdir(join(git.folder, path)):  # a sparse checkout may leave it out
            paths[name] = path
    return paths


def _find_original(name: str, parent_git_dir: str | None, checkout: str) -> str | None:
    """The git dir of the clone's own submodule, whether or not that is checked out."""
    if parent_git_dir and (found := layout.git_dir(join(parent_git_dir, "modules", name))):
        return found
    return layout.git_dir(checkout)


def _check_out(git: Git, name: str, path: str, original: str | None) -> None:
    pathspec = f":(literal){path}"
    if not original:
        command.run(git, *_UPDATE, "--init", "--", pathspec)
        return
    if not layout.git_dir(join(git.folder, path)):
        _make_git_dir(git, name, original)
    # Unlike --init, this writes nothing into the clone's config.
    command.run(git.with_settings(f"submodule.{name}.active=true"), *_UPDATE, "--", pathspec)


def _make_git_dir(git: Git, name: str, original_git_dir: str) -> None:
    """Leave a git dir where `submodule update` looks for one, so that it has nothing to clone."""
    git_dir = join(layout.require_git_dir(git.folder), "modules", name)
    if not layout.git_dir(git_dir):
        os.makedirs(os.path.dirname(git_dir), exist_ok=True)
        # The remote is named by a setting, because git 2.38.0 rejects --origin with --bare.
        local = git.with_settings("protocol.file.allow=always", "clone.defaultRemoteName=origin")
        options = ("--quiet", "--bare", "--dissociate")
        command.run(local, "clone", *options, "--", original_git_dir, git_dir)

    ours = Git("/", git_dir=git_dir, hooks=False)
    # The original's core.worktree may name a folder that is gone, so another is given.
    original = Git("/", git_dir=original_git_dir, work_tree="/", hooks=False)
    _copy_remote_branches(original, ours)
    url = command.attempt(original, "config", "remote.origin.url").text or original_git_dir
    settings = {
        "remote.origin.url": url,
        "remote.origin.fetch": "+refs/heads/*:refs/remotes/origin/*",
        "core.bare": "false",
    }
    for key, value in settings.items():
        command.write(ours, "config", "--", key, value)


def _copy_remote_branches(original: Git, ours: Git) -> None:
    """The original's local branches are dropped, as here they would look like unpushed work."""
    updates = []
    for ref, commit in refs.read(original, ["refs/remotes"]).items():
        updates.append(f"update {ref} {commit}")
    for ref in refs.read(ours, ["refs/heads"]):
        updates.append(f"delete {ref}")

    if head := refs.object_of(ours, "HEAD"):
        command.write(ours, "update-ref", "--no-deref", "HEAD", head)
    command.write(ours, "update-ref", "--stdin", stdin=command.one_per_line(updates))
