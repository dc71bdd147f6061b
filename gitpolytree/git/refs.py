"""Reading and changing refs."""

import re
from collections.abc import Iterable

from gitpolytree.git.run import attempt, failure, git, holds
from gitpolytree.model import Member

# The rules of git-check-ref-format(1), and the names that `git branch` refuses.
_BAD_BRANCH = re.compile(
    r"[\x00-\x20\x7f~^:?*\[\\]|\.\.|@\{|//|(^|/)\.|\.lock(/|\Z)|^[-/]|[/.]\Z|^(@|HEAD|)\Z"
)
OBJECT_ID = re.compile(r"\b[0-9a-f]{40}(?:[0-9a-f]{24})?\b")


def is_branch_name(name: str) -> bool:
    return not _BAD_BRANCH.search(name)


def short(ref: str) -> str:
    if OBJECT_ID.fullmatch(ref):
        return ref[:7]
    return re.sub(r"^refs/(heads|remotes|tags)/", "", ref)


def branch_of(ref: str, remote: str | None) -> str:
    """`dev` for refs/heads/dev and for the remote's refs/remotes/origin/dev."""
    return ref.removeprefix(f"refs/remotes/{remote}/").removeprefix("refs/heads/")


def is_base_branch(member: Member, branch: str | None) -> bool:
    """Whether this is the member's base or default branch, rather than its own."""
    bases = [branch_of(ref, member.remote) for ref in (member.base, member.trunk)]
    return branch != member.branch and branch in bases


def read(cwd: str, patterns: Iterable[str]) -> tuple[dict[str, str], dict[str, str]]:
    """The refs at or below the patterns: each one's object, and each symbolic one's target."""
    listed = git(cwd, "for-each-ref", "--format=%(refname) %(objectname) %(symref)", *patterns)
    rows = [line.split(" ") for line in listed.text.split("\n") if line]
    return {row[0]: row[1] for row in rows}, {row[0]: row[2] for row in rows if row[2]}


def commit_of(cwd: str, revision: str) -> str | None:
    args = ("rev-parse", "-q", "--verify", "--end-of-options", f"{revision}^{{commit}}")
    result = attempt(cwd, *args)
    if result.code > 1:
        raise failure(args, result)
    return None if result.code else result.text


def is_ancestor(cwd: str, older: str, newer: str) -> bool:
    return older == newer or holds(cwd, "merge-base", "--is-ancestor", older, newer)


def ahead_behind(cwd: str, tip: str, other: str) -> tuple[int, int]:
    if tip == other:
        return 0, 0
    counts = git(cwd, "rev-list", "--left-right", "--count", f"{tip}...{other}", "--").text
    ahead, behind = counts.split()
    return int(ahead), int(behind)


def has_commits(cwd: str, *selection: str) -> bool:
    return bool(git(cwd, "rev-list", "-1", *selection, "--").out)


def move(cwd: str, ref: str, new: str, old: str, why: str) -> None:
    """Compare and swap. An empty `old` requires that the ref does not exist."""
    git(cwd, "update-ref", "--create-reflog", "-m", why, ref, new, old)


def branch_names(cwd: str, prefix: str) -> set[str]:
    """Local and remote branches that begin so, the latter with and without their remote."""
    patterns = [
        f"refs/{place}/{prefix}*{rest}"
        for place in ("heads", "remotes", "remotes/*")
        for rest in ("", "/**")
    ]
    listed = git(cwd, "for-each-ref", "--count=2000", "--format=%(refname)", *patterns).text.split()
    names = {short(ref) for ref in listed} | {
        ref.split("/", 3)[3]
        for ref in listed
        if ref.startswith("refs/remotes/") and ref.count("/") > 2
    }
    return {name for name in names if name.rpartition("/")[2] != "HEAD"}
