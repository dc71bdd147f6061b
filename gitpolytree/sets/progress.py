"""How far a member's commits have got: untouched, open or merged."""

from typing import NamedTuple

from gitpolytree.git import merged, refs
from gitpolytree.git.run import GitError
from gitpolytree.model import Member


class Progress(NamedTuple):
    state: str  # untouched, open or merged
    ahead: int = 0
    behind: int = 0
    conflicts: tuple[str, ...] = ()


def base_refs(member: Member) -> list[str]:
    """The base; then the default branch, in case the base was merged and deleted."""
    return [ref for ref in (member.base, member.trunk) if ref.startswith("refs/")]


def base_commit(member: Member) -> str:
    if not member.base.startswith("refs/"):
        return member.base
    known = refs.read(member.source, base_refs(member))[0]
    return next((known[ref] for ref in base_refs(member) if ref in known), member.base_start)


def divergence(member: Member, tip: str, base: str) -> tuple[str, int, int, bool]:
    """As `merged.divergence`, after the base that was used: its ref may be gone."""
    try:
        return base, *merged.divergence(member.source, tip, base)
    except GitError:
        return (base := base_commit(member)), *merged.divergence(member.source, tip, base)


def is_pristine(member: Member, tip: str | None) -> bool:
    """Still where we made it, which takes no git process to know."""
    return tip == member.start and member.origin == "own"


def measure(
    member: Member, branch: str | None, tip: str, base: str | None = None, predict: bool = False
) -> Progress:
    """With `predict`, also the files that would conflict with the base."""
    if base is None and is_pristine(member, tip):
        return Progress("untouched")
    clone = member.source
    base, ahead, behind, met = divergence(member, tip, base or member.base)
    if not ahead:
        landed = not is_pristine(member, tip) and _has_landed(member, branch, base)
        return Progress("merged" if landed else "untouched", 0, behind)
    # A tag or commit never moves, so work begun on one can only land in the default branch.
    fixed = member.trunk and not member.base.startswith("refs/")
    if fixed and merged.is_merged(clone, tip, member.trunk, member.base_start):
        return Progress("merged", ahead, behind)
    if not behind or not met:
        return Progress("open", ahead, behind)
    tree, conflicts = merged.trial_merge(clone, base, tip) if predict else (None, [])
    if merged.is_merged(clone, tip, base, member.base_start, tree):
        return Progress("merged", ahead, behind)
    return Progress("open", ahead, behind, tuple(conflicts))


def _has_landed(member: Member, branch: str | None, base: str) -> bool:
    """The tip is in the base. Did it bring work there, or was it only moved up?"""
    own = branch and merged.last_own_commit(member.source, f"refs/heads/{branch}")
    if member.origin == "own":
        return bool(own) and merged.is_merged(member.source, own or "", base, member.start)
    last = own or member.start
    return bool(last) and merged.is_merged(member.source, last, base, member.base_start)
