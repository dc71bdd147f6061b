"""What would be lost? The one assessment behind `rm`, `prune`, the pickers and `list`."""

import os
from typing import NamedTuple

from gitpolytree import files, text
from gitpolytree.errors import PolyError
from gitpolytree.git import layout, refs, status
from gitpolytree.git.status import Changes
from gitpolytree.model import Member, Record
from gitpolytree.sets import live, progress
from gitpolytree.sets.progress import Progress


class Glance(NamedTuple):
    """The cheap part."""

    health: str
    changes: Changes
    operation: str | None = None
    branch: str | None = None  # also while a rebase has detached it


class Assessment(NamedTuple):
    member: Member
    glance: Glance
    risks: list[str]  # why removal is refused
    progress: Progress  # of the set's branch
    tip: str | None = None  # of the set's branch
    submodules: tuple[str, ...] = ()

    @property
    def name(self) -> str:
        return self.member.name


def glance(member: Member, refresh: bool = False, index: str | None = None) -> Glance:
    health = layout.health(member.path)
    if health != "ok":
        return Glance(health, status.NO_CHANGES, None, member.branch)
    admin = layout.require_git_dir(member.path)
    changes = status.changes(member.path, refresh, index)
    branch = changes.branch or layout.branch_in_operation(admin)
    return Glance(health, changes, layout.operation(admin), branch)


def assess(record: Record, member: Member) -> Assessment:
    """A check that fails is a risk: unknown is not clean."""
    try:
        return _assess(record, member)
    except PolyError as error:
        unknown = Glance("broken", status.NO_CHANGES, None, member.branch)
        return Assessment(member, unknown, [f"cannot be checked: {error}"], Progress("open"))


def _assess(record: Record, member: Member) -> Assessment:
    from gitpolytree.sets.pristine import Stamp

    stamp = Stamp(record.member_state(member.name))
    fresh = layout.health(member.path) == "ok" and stamp.vouches_for(member.path)
    seen = glance(member, index=stamp.index if fresh else None)
    changes = seen.changes
    if seen.health == "broken":
        raise PolyError("it and its clone have lost each other; see `git poly doctor`")
    risks, submodules = [], {}
    if seen.health == "ok":
        admin: str | None = layout.require_git_dir(member.path)
        index = status.Index({}, []) if fresh else status.index(member.path)
        submodules = status.submodules(member.path, index)
        if changes.dirty:
            risks.append(
                f"{changes.summary()} ({text.listing(changes.tracked + changes.untracked, 3)})"
            )
        if hidden := status.hidden_edits(member.path, index):
            risks.append(f"edits hidden from git status in {text.listing(hidden, 3)}")
        for path, entries in submodules.items():
            if risk := status.submodule_risk(os.path.join(member.path, path), entries):
                risks.append(f"the submodule {path} has {risk}")
        if not changes.branch and _only_on_head(member, changes.head):
            risks.append("commits that are only on a detached HEAD")
    else:
        admin = layout.registrations(member.source).get(member.path)
    if admin and (reason := files.read_bytes(os.path.join(admin, "locked"))) is not None:
        risks.append(f"locked: {os.fsdecode(reason).strip() or 'no reason was given'}")
    if unfinished := admin and layout.operation(admin):
        risks.append(f"a {unfinished} is in progress")
    if unfinished := layout.operation(record.member_state(member.name, "box", "git"), unsafe=True):
        risks.append(f"a {unfinished} is in progress in the sandbox")
    if not member.branch:
        return Assessment(member, seen, risks, Progress("untouched"), None, (*submodules,))
    on_branch = changes.branch == member.branch
    tip = (
        changes.head if on_branch else refs.commit_of(member.source, f"refs/heads/{member.branch}")
    )
    made = progress.measure(member, member.branch, tip) if tip else Progress("untouched")
    return Assessment(member, seen, risks, made, tip, (*submodules,))


def _only_on_head(member: Member, head: str | None) -> bool:
    if head in (None, member.start, member.base_start):
        return False
    return refs.has_commits(member.path, "HEAD", "--not", "--branches", "--remotes", "--tags")


def set_risks(record: Record) -> list[str]:
    running = live.agents(record).items()
    return [f"{agent} is still running there (process {pid})" for pid, agent in running]
