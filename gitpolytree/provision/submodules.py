"""Submodules, made from the clone's own. Objects are hard links, which its gc cannot take away."""

import os
from os.path import join

from gitpolytree.git import layout, refs, status
from gitpolytree.git.run import NO_HOOKS, attempt, git

_UPDATE = ("submodule", "--quiet", "update", "--no-recommend-shallow", "--checkout")


def _declared(worktree: str) -> dict[str, dict[str, str]]:
    """Each submodule's settings in .gitmodules, by name."""
    found: dict[str, dict[str, str]] = {}
    args = ("config", "-z", "--file", ".gitmodules", "--get-regexp", r"^submodule\.")
    for field in (
        attempt(worktree, *args).fields if os.path.isfile(join(worktree, ".gitmodules")) else ()
    ):
        key, _, value = field.partition("\n")
        name, _, setting = key.removeprefix("submodule.").rpartition(".")
        found.setdefault(name, {})[setting] = value
    return found


def populate(worktree: str, donor_git_dir: str | None, donor_checkout: str) -> int:
    """Check out every submodule, at any depth. Returns how many there are."""
    declared = _declared(worktree)
    gitlinks = status.index(worktree).gitlinks if declared else []
    count = 0
    for name, settings in declared.items():
        path = settings.get("path", "")
        if path not in gitlinks or settings.get("update") == "none" or ".." in name.split("/"):
            continue
        if not os.path.isdir(join(worktree, path)):  # left out by a sparse checkout
            continue
        kept = donor_git_dir and layout.git_dir(join(donor_git_dir, "modules", name))
        donor = kept or layout.git_dir(join(donor_checkout, path))
        if not layout.git_dir(join(worktree, path)) and donor:
            _borrow(worktree, name, donor)
        active = ("-c", f"submodule.{name}.active=true") if donor else ()
        git(
            worktree,
            *NO_HOOKS,
            *active,
            *_UPDATE,
            *(() if donor else ("--init",)),
            "--",
            f":(literal){path}",
        )
        count += 1 + populate(join(worktree, path), donor, join(donor_checkout, path))
    return count


def _borrow(worktree: str, name: str, donor: str) -> None:
    """Leave a git folder where `submodule update` finds it, so that it has nothing to clone."""
    own = join(layout.require_git_dir(worktree), "modules", name)
    if not layout.git_dir(own):
        os.makedirs(os.path.dirname(own), exist_ok=True)
        local = (
            "-c",
            "protocol.file.allow=always",
            "clone",
            "--quiet",
            "--bare",
            "--origin=origin",
            "--dissociate",
        )
        git(worktree, *NO_HOOKS, *local, "--", donor, own)
    here, there = f"--git-dir={own}", (f"--git-dir={donor}", "--work-tree=/")
    url = attempt("/", *there, "config", "remote.origin.url").text or donor
    theirs = git(
        "/", *there, "for-each-ref", "--format=update %(refname) %(objectname)", "refs/remotes"
    ).text
    # The clone's local branches are its own business, and would look like unpushed work here.
    branches = git("/", here, "for-each-ref", "--format=delete %(refname)", "refs/heads").text
    if head := attempt("/", here, "rev-parse", "-q", "--verify", "HEAD").text:
        git("/", *NO_HOOKS, here, "update-ref", "--no-deref", "HEAD", head)
    changes = "".join(f"{lines}\n" for lines in (theirs, branches) if lines)
    git("/", *NO_HOOKS, here, "update-ref", "--stdin", stdin=os.fsencode(changes))
    for key, value in (
        ("remote.origin.url", url),
        ("remote.origin.fetch", "+refs/heads/*:refs/remotes/origin/*"),
        ("core.bare", "false"),
    ):
        git("/", here, "config", "--", key, value)


def follow(worktree: str, previous: str) -> None:
    """After HEAD has moved from `previous`, move the checked-out submodules with it."""
    if not os.path.isfile(join(worktree, ".gitmodules")):
        return
    for path in status.index(worktree).gitlinks:
        folder = join(worktree, path)
        was = attempt(worktree, "rev-parse", "-q", "--verify", f"{previous}:{path}").text
        if layout.git_dir(folder) and refs.commit_of(folder, "HEAD") == was:
            git(worktree, *NO_HOOKS, *_UPDATE, "--recursive", "--", f":(literal){path}")
