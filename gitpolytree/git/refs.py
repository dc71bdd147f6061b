"""Naming, reading and changing refs."""

import os
import re
from collections.abc import Iterable
from typing import NamedTuple

from gitpolytree import files
from gitpolytree.git import command, layout
from gitpolytree.git.handle import Git

OBJECT_ID = re.compile(r"\b[0-9a-f]{40}(?:[0-9a-f]{24})?\b")

# The rules of git-check-ref-format(1), and the names that `git branch` refuses.
_BAD_BRANCH = re.compile(
    r"[\x00-\x20\x7f~^:?*\[\\]|\.\.|@\{|//|(^|/)\.|\.lock(/|\Z)|^[-/]|[/.]\Z|^(@|HEAD|)\Z"
)


class Listing(NamedTuple):
    objects: dict[str, str]  # what each ref is at
    targets: dict[str, str]  # the ref that each symbolic one points to


def is_branch_name(name: str) -> bool:
    return not _BAD_BRANCH.search(name)


def short(ref: str) -> str:
    """A full ref or a commit as git would show it."""
    if OBJECT_ID.fullmatch(ref):
        return ref[:7]
    return re.sub(r"^refs/(heads|remotes|tags)/", "", ref)


def branch_of(ref: str, remote: str | None) -> str:
    """`dev` for refs/heads/dev, and for the remote's refs/remotes/origin/dev."""
    return ref.removeprefix(f"refs/remotes/{remote}/").removeprefix("refs/heads/")


def listing(git: Git, patterns: Iterable[str], *, most: int = 0) -> Listing:
    """The refs at or below the patterns. With no pattern, there are none."""
    found = Listing({}, {})
    wanted = list(patterns)
    if not wanted:
        return found
    options = [f"--count={most}", "--format=%(refname) %(objectname) %(symref)"]
    for line in command.read(git, "for-each-ref", *options, *wanted).lines:
        ref, object_id, target = line.split(" ")
        found.objects[ref] = object_id
        if target:
            found.targets[ref] = target
    return found


def read(git: Git, patterns: Iterable[str]) -> dict[str, str]:
    """What each ref at or below the patterns is at."""
    return listing(git, patterns).objects


def exactly(git: Git, names: Iterable[str]) -> dict[str, str]:
    """What each of these full refs is at, if it exists. As a rule this takes no process."""
    wanted = list(dict.fromkeys(names))
    common = layout.common_dir(git.git_dir or git.folder)
    found = {}
    packed = None
    for name in wanted:
        value = files.read_text(f"{common}/{name}").strip()
        if not value:
            packed = packed or files.read_bytes(f"{common}/packed-refs") or b"\n"
            end = packed.find(os.fsencode(f" {name}\n"))
            value = packed[packed.rfind(b"\n", 0, end) + 1 : end].decode() if end > 0 else ""
        if value:
            found[name] = value

    if layout.uses_reftable(common) or not all(OBJECT_ID.fullmatch(v) for v in found.values()):
        listed = read(git, wanted)
        return {name: listed[name] for name in wanted if name in listed}
    return found


def object_of(git: Git, revision: str) -> str | None:
    found = command.ask(git, "rev-parse", "-q", "--verify", "--end-of-options", revision)
    return found.text if found else None


def commit_of(git: Git, revision: str) -> str | None:
    return object_of(git, f"{revision}^{{commit}}")


def branch_tip(git: Git, branch: str) -> str | None:
    return commit_of(git, f"refs/heads/{branch}")


def move(git: Git, ref: str, new: str, *, old: str | None, why: str) -> None:
    """Move a ref only if it is still at `old`, or make it if `old` is None."""
    command.write(git, "update-ref", "--create-reflog", "-m", why, ref, new, old or "")


def overwrite(git: Git, ref: str, new: str, *, why: str) -> None:
    command.write(git, "update-ref", "--create-reflog", "-m", why, ref, new)


def branch_names(git: Git, prefix: str) -> set[str]:
    """Local and remote branches that begin so, the latter with and without their remote."""
    patterns = []
    for place in ("heads", "remotes", "remotes/*"):
        patterns += [f"refs/{place}/{prefix}*", f"refs/{place}/{prefix}*/**"]

    names = set()
    for ref in listing(git, patterns, most=2000).objects:
        if ref.endswith("/HEAD"):
            continue
        names.add(short(ref))
        if ref.startswith("refs/remotes/") and ref.count("/") > 2:
            names.add(ref.split("/", 3)[3])
    return names
