"""Looking at a set, or some of its members, to say what a removal would do and risk."""

from collections.abc import Sequence
from typing import NamedTuple

from gitpolytree import files, parallel, text
from gitpolytree.errors import RefusedError
from gitpolytree.git import layout
from gitpolytree.history.own_work_types import Progress
from gitpolytree.removal import assess, other_worktrees, processes, shared_hooks
from gitpolytree.removal.assess import Assessment
from gitpolytree.removal.other_worktrees import OtherWorktree
from gitpolytree.sets import repair
from gitpolytree.sets.context import Context
from gitpolytree.sets.model import Health, Member, Record
from gitpolytree.sets.trash import take_out
from gitpolytree.sets.trash.take_out import Fingerprint


class Removal(NamedTuple):
    record: Record
    whole: bool  # the set goes, and not only some members
    checked: list[Assessment]  # one for each member that is to go
    others: list[OtherWorktree]
    fingerprints: dict[str, Fingerprint]  # of each member's git dir, from before its check
    risks: list[str]  # why it is refused, unless forced
    branch_deleted: frozenset[str]  # by member: at first as planned, and afterwards as done

    @classmethod
    def nothing(cls, record: Record) -> "Removal":
        """For a set that has gone already."""
        return cls(
            record,
            whole=True,
            checked=[],
            others=[],
            fingerprints={},
            risks=[],
            branch_deleted=frozenset(),
        )

    @property
    def members(self) -> list[Member]:
        return [found.member for found in self.checked]

    @property
    def losing_unmerged_branches(self) -> list[Member]:
        unmerged = (found for found in self.checked if found.progress is Progress.OPEN)
        return [found.member for found in unmerged if found.name in self.branch_deleted]

    @property
    def folders(self) -> list[str]:
        return _folders(self.record, self.members, whole=self.whole)


def _folders(record: Record, members: Sequence[Member], *, whole: bool) -> list[str]:
    """All that will move."""
    if whole and not record.discovered:
        return [record.paths.folder]
    return [member.path for member in members]


def plan(
    ctx: Context,
    record: Record,
    members: Sequence[Member],
    *,
    keep_branch: bool = False,
    delete_branch: bool = False,
    members_only: bool = False,
) -> Removal:
    """The set goes with its last member, unless `members_only`."""
    whole = len(members) == len(record.members) and not members_only
    folders = _folders(record, members, whole=whole)
    _require_nothing_needed_inside(ctx, record, folders)
    others = other_worktrees.find(ctx, record, members, folders)
    fingerprints = {each.name: take_out.fingerprint(take_out.git_dir_of(each)) for each in members}

    def check(member: Member) -> Assessment:
        if layout.git_dir(member.clone):
            ctx.config_of(member)  # read here, where it is done for all members at once
        if any(other.path == member.path for other in others):
            return assess.unchecked(member, "another worktree has taken its place")
        return assess.assess(record, member)

    checked = parallel.run_all(check, members, ctx.jobs)
    spent = [found.name for found in checked if _has_a_spent_branch(found) and not keep_branch]
    if delete_branch:
        with_tips = (found.member for found in checked if found.tip)
        spent = [member.name for member in with_tips if not member.is_base_branch(member.branch)]
    removal = Removal(record, whole, checked, others, fingerprints, [], frozenset(spent))
    return removal._replace(risks=_risks(ctx, removal))


def _require_nothing_needed_inside(ctx: Context, record: Record, folders: Sequence[str]) -> None:
    """Not even --force can move these, as the trash itself needs them."""
    for needed in (ctx.store.root, *(member.clone for member in record.members)):
        for folder in folders:
            if files.is_within(needed, folder):
                raise RefusedError(f"{files.shorten(folder)} holds {needed}", "move that out first")


def _has_a_spent_branch(found: Assessment) -> bool:
    return found.member.made_branch and bool(found.tip) and found.progress is not Progress.OPEN


def _risks(ctx: Context, removal: Removal) -> list[str]:
    record = removal.record
    risks = processes.agents(record)
    for found in removal.checked:
        risks += [f"{found.name}: {risk}" for risk in found.risks]
        if found.state.health is not Health.MISSING:
            continue
        # A folder that was moved, and not deleted, still needs its registration.
        if place := repair.find_worktree(ctx, record, found.member, ()):
            risks.append(f"{found.name}: broken, as it moved to {place}; see `git poly doctor`")

    for other in removal.others:
        clone, path = files.shorten(other.clone), files.shorten(other.path)
        risks.append(f"{path} is another worktree, of {clone}")
    if not may_stop_processes(ctx, removal):  # otherwise they are judged after that
        risks += processes.others(record, removal.folders)
    return risks


def may_stop_processes(ctx: Context, removal: Removal) -> bool:
    """Whether the removal begins by running a preRemove hook, or by ending containers."""
    ends_containers = removal.whole and removal.record.was_sandboxed
    return ends_containers or bool(with_pre_remove(ctx, removal))


def with_pre_remove(ctx: Context, removal: Removal) -> list[Member]:
    """The members in which a preRemove hook is to run."""
    if removal.record.discovered:
        return []
    healthy = [found.member for found in removal.checked if found.state.health is Health.OK]
    return [each for each in healthy if not each.reference and ctx.config_of(each).all("preRemove")]


def warn_of_shared_hooks(ctx: Context, removal: Removal) -> None:
    for member in removal.members:
        if not layout.git_dir(member.clone):
            continue
        hooks = shared_hooks.pointing_into(member.path, member.clone, ctx.config_of(member))
        if hooks:
            ctx.warn_once(
                f"{member.name}: the clone's git hooks point into {files.shorten(member.path)}, "
                f"and will stop working when it goes: {text.listing(hooks)}; "
                f"install them again from {files.shorten(member.clone)}"
            )
