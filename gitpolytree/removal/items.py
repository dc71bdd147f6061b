"""Describing the worktrees of a removal, with all that `restore` will need."""

from gitpolytree.git import excludes, layout
from gitpolytree.removal.assess import Assessment
from gitpolytree.removal.other_worktrees import OtherWorktree
from gitpolytree.sets.context import Context
from gitpolytree.sets.model import Member, Origin, Record
from gitpolytree.sets.trash import take_out
from gitpolytree.sets.trash.entry_types import TrashedWorktree


def of_member(ctx: Context, found: Assessment) -> TrashedWorktree:
    member, changes = found.member, found.state.changes
    if not layout.git_dir(member.clone):
        return TrashedWorktree(member, checked_out=found.state.branch, foreign_files=True)

    tips = {}
    if member.branch and found.tip:
        tips[member.branch] = found.tip
    if changes.branch and changes.head:
        tips[changes.branch] = changes.head

    settings = ctx.config_of(member).git
    section = f"branch.{member.branch}"
    git_dir = take_out.git_dir_of(member)
    item = TrashedWorktree(
        member=member,
        git_dir=git_dir,
        head=changes.head,
        checked_out=found.state.branch,
        branches=tips,
        branch_config={key: settings[key] for key in settings if key.rpartition(".")[0] == section},
        excludes=tuple(excludes.read(member.clone, member.path)),
        submodules=take_out.submodule_git_dirs(member.path, git_dir, found.submodules),
        staged=bool(changes.staged or changes.conflicted or changes.intended),
        foreign_files=take_out.has_foreign_files(member, git_dir),
    )
    if git_dir and not changes.branch:  # detached, or its status could not be read
        return take_out.read_git_dir(item, git_dir)
    return item


def of_other(record: Record, other: OtherWorktree) -> TrashedWorktree:
    """Its branch is recorded, and never deleted."""
    default_branches = {member.clone: member.default_branch for member in record.members}
    as_member = Member(
        name=other.name,
        clone=other.clone,
        path=other.path,
        default_branch=default_branches.get(other.clone, "refs/remotes/origin/HEAD"),
        origin=Origin.BRANCH,
    )
    item = TrashedWorktree(
        member=as_member,
        git_dir=other.git_dir,
        submodules=take_out.find_submodules(other.path, other.git_dir),
        misplaced=other.misplaced,
    )
    item = take_out.read_git_dir(item, other.git_dir)
    as_member = as_member._replace(branch=item.checked_out, first_commit=item.head or "")
    return item._replace(member=as_member)
