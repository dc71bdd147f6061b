"""Rename the branch in every member."""

import os
from typing import NamedTuple

from gitpolytree import files, parallel, text
from gitpolytree.access.changing import changing_set
from gitpolytree.errors import RefusedError, on_failure
from gitpolytree.git import commits, refs
from gitpolytree.history import own_work, pushed_branch
from gitpolytree.sets import describe, member_state, names, renaming
from gitpolytree.sets.context import Context
from gitpolytree.sets.journal import Renaming
from gitpolytree.sets.model import Member, Record
from gitpolytree.sets.paths import fold
from gitpolytree.sets.repo_view import RepoView, fetch_all
from gitpolytree.sets.stored import Json


class RenameRequest(NamedTuple):
    set: str | None
    new: str
    fetch: bool = True
    dry_run: bool = False


class RenameResult(NamedTuple):
    record: Record
    old_branches: dict[str, str]  # by member; the new name, for a member that had it already


def run(ctx: Context, request: RenameRequest) -> RenameResult:
    new = request.new
    names.check_branch(new)
    with changing_set(ctx, request.set, dry_run=request.dry_run) as before:
        with on_failure("Nothing was renamed."):
            old_branches = parallel.for_each(
                lambda member: _branch_to_rename(before, member, new), before.writable, ctx.jobs
            ).require_all()
            due = [member for member in before.writable if old_branches[member.name] != new]
            _require_free(ctx, due, request)
            parallel.run_all(lambda member: _warn_of_news(ctx, before, member), due, ctx.jobs)

        renamed = [member._replace(branch=new) for member in before.writable]
        record = before.with_members(*renamed)._replace(branch=new)
        if not request.dry_run:
            renaming.apply(ctx, Renaming(record, old_branches))
            if record.discovered:
                _move_state(ctx, record)
    return RenameResult(record, old_branches)


def _branch_to_rename(record: Record, member: Member, new: str) -> str:
    """The set's branch, or the new one if the user has put the member on that already."""
    if member.is_base_branch(new):
        role = "the default branch" if member.is_default_branch(new) else "its base"
        message = f"'{new}' is {role}, which is never a set's branch"
        raise RefusedError(message, "choose another name")

    state = member_state.read(record, member)
    state.require_no_operation()
    if state.branch == new:
        return new
    state.require_own_branch()
    assert member.branch
    _require_room_for_both(record, member.branch, new)
    return member.branch


def _require_room_for_both(record: Record, old: str, new: str) -> None:
    """For a moment the branch has both names, and git keeps each as a file of that name."""
    if fold(old) == fold(new):
        problem = f"'{new}' differs from '{old}' only in case"
    elif files.is_within(fold(new), fold(old)) or files.is_within(fold(old), fold(new)):
        problem = f"'{new}' and '{old}' cannot exist side by side"
    else:
        return
    first = text.command("rename", f"{text.slug(old)}-renaming", "--set", record.name)
    raise RefusedError(problem, f"rename it in two steps, beginning with: {first}")


def _require_free(ctx: Context, members: list[Member], request: RenameRequest) -> None:
    """No clone, and none of its remotes, may have a branch in the new one's way."""

    def view_of(member: Member) -> RepoView:
        return RepoView(ctx, member.repo, member.base, [request.new])

    views = parallel.run_all(view_of, members, ctx.jobs)
    if request.fetch:
        fetch_all(ctx, views)
    parallel.run_all(lambda view: names.check_free_in_repo(view, request.new), views, ctx.jobs)


def _warn_of_news(ctx: Context, record: Record, member: Member) -> None:
    """After the rename, no command looks at the old pushed branch any more."""
    tip = refs.branch_tip(member.clone_git, member.branch or "")
    work = own_work.compare_with_base(record, member, tip) if tip else None
    if not work or not work.pushed_tip:
        return
    pushed = pushed_branch.compare(record, member, work, work.pushed_tip)
    where = refs.short(member.tracking_ref or "")
    news = {
        f"someone took these off {where}, and the renamed branch keeps": pushed.withdrawn.commits,
        f"{where} has these commits, and the renamed branch lacks": pushed.incoming,
    }
    for what, some in news.items():
        if some:
            listed = commits.under_a_message(some)
            ctx.events.warn(f"{member.name}: {what} them:{listed}")


def _move_state(ctx: Context, record: Record) -> None:
    """A discovered set is named after its branch, and its checkpoints are kept by that name."""
    new_place = ctx.store.paths.discovered(record.branch).state
    if not os.path.lexists(new_place):
        os.rename(record.paths.state, new_place)


def as_json(result: RenameResult) -> Json:
    repos = {name: {"was": old} for name, old in result.old_branches.items()}
    return describe.one_set(result.record, repos)
