"""Each member's state, and what to do next."""

import os
from typing import TYPE_CHECKING, NamedTuple

from gitpolytree import parallel, text
from gitpolytree.errors import PolyError
from gitpolytree.git import layout, refs, status
from gitpolytree.git.run import attempt
from gitpolytree.model import Member, Record
from gitpolytree.ops import fetching, lookup
from gitpolytree.ops.context import Context
from gitpolytree.provision import state
from gitpolytree.sets import assess, progress, rewrites
from gitpolytree.sets.assess import Glance
from gitpolytree.sets.names import is_placeholder
from gitpolytree.sets.progress import Progress

if TYPE_CHECKING:
    from gitpolytree.forges.base import Pull


class MemberStatus(NamedTuple):
    member: Member
    glance: Glance
    progress: Progress = Progress("untouched")
    pushed: tuple[int, int] | None = None  # ahead of and behind the remote's branch
    stale: bool = False
    overlaps: tuple[tuple[str, list[str]], ...] = ()  # other sets, with the files they share
    pull: "Pull | None" = None

    @property
    def drifted(self) -> bool:
        return self.glance.health == "ok" and self.glance.branch != self.member.branch

    @property
    def unpushed(self) -> bool:
        return self.progress.state == "open" and (self.pushed is None or self.pushed[0] > 0)


class SetStatus(NamedTuple):
    record: Record
    members: list[MemberStatus]
    next_step: str
    failure: PolyError | None = None  # of asking about pull requests


def set_status(
    ctx: Context, word: str | None, fetch: bool = False, pulls: bool = False
) -> SetStatus:
    record = lookup.open_set(ctx, word)
    if fetch:
        fetching.fetch(ctx, record.members, "leave out --fetch to see what was last fetched", True)
    others = [r for r in lookup.recorded(ctx)[0] if r.state_dir != record.state_dir]
    rows = parallel.run_all(
        lambda member: _member(record, member, others), record.members, ctx.jobs
    )
    failure = None
    if pulls:
        from gitpolytree.ops import pull_requests

        found, failure = pull_requests.states(
            ctx, [row.member for row in rows if row.glance.branch], checks=True
        )
        rows = [row._replace(pull=found.get(row.member.name)) for row in rows]
    return SetStatus(record, rows, _next_step(record, rows), failure)


def _member(record: Record, member: Member, others: list[Record]) -> MemberStatus:
    seen = assess.glance(member, refresh=True)
    if not (head := seen.changes.head):
        return MemberStatus(member, seen)
    # While rebasing, HEAD is somewhere on the way; the branch is what the user knows.
    own = (
        seen.branch
        and seen.operation
        and refs.commit_of(member.source, f"refs/heads/{seen.branch}")
    )
    made = progress.measure(member, seen.branch, own or head, member.base, predict=True)
    pushed = _distance_from_remote(member, seen, own or head)
    rivals = [(r, m) for r in others for m in r.writable if m.source == member.source]
    mine = (
        _touched(member, seen.changes, member.base) if rivals and made.state != "merged" else set()
    )
    overlaps = []
    for rival, theirs in rivals if mine else ():
        if layout.health(theirs.path) == "ok":
            changed = _touched(theirs, status.changes(theirs.path), theirs.base)
            overlaps += [(rival.name, sorted(mine & changed))] if mine & changed else []
    return MemberStatus(member, seen, made, pushed, state.is_stale(record, member), (*overlaps,))


def _distance_from_remote(member: Member, seen: Glance, tip: str) -> tuple[int, int] | None:
    tracking, upstream = fetching.tracking_ref(member, seen.branch), seen.changes.upstream
    if tracking and upstream and upstream[0] == refs.short(tracking):
        return upstream[1:]
    theirs = tracking and refs.commit_of(member.source, tracking)
    return refs.ahead_behind(member.source, tip, theirs) if theirs else None


def _touched(member: Member, changes: status.Changes, base: str) -> set[str]:
    paths = set(changes.tracked)
    if any(path.endswith("/") for path in changes.untracked):
        paths.update(status.untracked_files(member.path))
    else:
        paths.update(changes.untracked)
    if changes.head and not progress.is_pristine(member, changes.head):
        args = ("diff-tree", "-r", "-z", "--name-only", "--merge-base", base, changes.head)
        paths.update(attempt(member.source, *args).fields)
    return paths


def _next_step(record: Record, rows: list[MemberStatus]) -> str:
    name = record.name
    if any(row.glance.health == "broken" for row in rows):
        return "git poly doctor --fix"
    if any(row.glance.health == "missing" for row in rows):
        return text.command("new", name, "--no-launch")
    for row in rows:
        if operation := row.glance.operation:
            if operation in ("rebase", "merge") and os.path.exists(record.state("sync.json")):
                return text.command("sync", name, "--continue")
            ending = "reset" if operation == "bisect" else "--continue"
            return text.git_command(row.member.path, operation, ending)
    writable = [row for row in rows if not row.member.reference]
    if dirty := [row.glance.changes for row in writable if row.glance.changes.dirty]:
        flag = "-A" if any(changes.untracked for changes in dirty) else "-a"
        return text.command("commit", "--set", name, flag, "-m", "MESSAGE")
    states = {row.progress.state for row in writable}
    if "merged" in states and "open" not in states:
        return text.command("rm", name) if record.discovered else "git poly prune"
    if any(row.progress.conflicts for row in writable):
        return text.command("sync", name)
    for row in writable:
        if row.unpushed and is_placeholder(row.glance.branch):
            return text.command("rename", "--set", name, "NEW")
        if (
            row.pushed
            and row.pushed[1]
            and not rewrites.read(record, row.member.name)
            and row.progress.state != "merged"
        ):
            return text.git_command(row.member.path, "pull", "--rebase")
    if any(row.unpushed for row in writable):
        return text.command("push", name, "--pr")
    if any(row.progress.behind and row.progress.state != "merged" for row in rows):
        return text.command("sync", name)
    return text.command("status", name, "--pr") if "open" in states else text.command("link", name)
