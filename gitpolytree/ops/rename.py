"""Rename the branch in every member."""

from gitpolytree import parallel, process, text
from gitpolytree.errors import PolyError, RefusedError, explain
from gitpolytree.git import layout, refs
from gitpolytree.git.run import attempt
from gitpolytree.model import Member, Record
from gitpolytree.ops import lookup, plan
from gitpolytree.ops.context import Context
from gitpolytree.sets import names
from gitpolytree.sets.bases import RepoView
from gitpolytree.sets.recovery import finish_rename


def _present_name(member: Member, new: str) -> str:
    branch = layout.current_branch(member.path)
    if operation := layout.operation_in(member.path):
        raise RefusedError(f"a {operation} is in progress", "finish it first")
    if branch in (new, member.branch):
        return branch or new
    # If the set's branch is still there, the member was switched, not renamed.
    if not branch or refs.commit_of(member.source, f"refs/heads/{member.branch}"):
        hint = f"go back first: {text.git_command(member.path, 'switch', member.branch or '')}"
        raise RefusedError(f"it is not on the set's branch '{member.branch}'", hint)
    return branch


def rename(
    ctx: Context, word: str | None, new: str, fetch: bool = True, dry_run: bool = False
) -> tuple[Record, dict[str, str]]:
    """The renamed set, and each member's old branch."""
    names.check_branch(new)

    def look(member: Member) -> RepoView:
        return RepoView(member.repo, ctx.config_of(member), member.base, [new])

    def check(view: RepoView) -> None:
        plan.check_name(view, new)
        if clashes := view.clashes(new):
            raise RefusedError(
                f"the branch '{refs.short(clashes[0])}' is in the way", "choose another name"
            )

    with lookup.changing_set(ctx, word) as before:
        try:
            present = parallel.run_all(lambda m: _present_name(m, new), before.writable, ctx.jobs)
            old = {member.name: name for member, name in zip(before.writable, present, strict=True)}
            views = parallel.run_all(
                look, [m for m in before.writable if old[m.name] != new], ctx.jobs
            )
            if fetch:
                RepoView.fetch(views, ctx.network_jobs, ctx.events)
            parallel.run_all(check, views, 1)
        except PolyError as error:
            raise error.leaving("Nothing was renamed.") from None
        members = [member._replace(branch=new) for member in before.writable]
        record = before.with_members(*members)._replace(branch=new)
        if not dry_run:
            with process.uninterrupted():
                _apply(ctx, record, old)
    return record, old


def _apply(ctx: Context, record: Record, old: dict[str, str]) -> None:
    ctx.store.begin("rename", record, old=old)
    try:
        finish_rename(ctx.store, record, old)
    except (PolyError, OSError) as error:
        for member in record.writable:
            if layout.current_branch(member.path) == record.branch != old[member.name]:
                attempt(member.path, "branch", "-m", "--", record.branch, old[member.name])
        ctx.store.end(record)
        raise explain(error).leaving("Nothing was renamed.") from None
    ctx.store.end(record)
