"""Rename the branch in every member."""

from typing import NamedTuple

from gitpolytree import files, parallel, text
from gitpolytree.access.changing import changing_set
from gitpolytree.errors import RefusedError, on_failure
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

        renamed = [member._replace(branch=new) for member in before.writable]
        record = before.with_members(*renamed)._replace(branch=new)
        if not request.dry_run:
            renaming.apply(ctx, Renaming(record, old_branches))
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


def as_json(result: RenameResult) -> Json:
    repos = {name: {"was": old} for name, old in result.old_branches.items()}
    return describe.one_set(result.record, repos)
