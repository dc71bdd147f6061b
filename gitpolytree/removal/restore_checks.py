"""Refusing a restore that would overwrite something, or bring a worktree back other than it was."""

from gitpolytree import files, parallel, text
from gitpolytree.errors import RefusedError
from gitpolytree.git import layout, refs, worktrees
from gitpolytree.sets import names
from gitpolytree.sets.context import Context
from gitpolytree.sets.trash import leftovers
from gitpolytree.sets.trash.entry_types import Phase, TrashedWorktree, TrashEntry


def require_not_deleted(entry: TrashEntry) -> None:
    if entry.phase is Phase.DELETING:
        raise RefusedError(
            f"'{entry.record.name}' was partly deleted from the trash, so it cannot come back",
            f"what is left is in {entry.paths.top}; `git poly prune --trash` deletes it",
        )


def require_room(ctx: Context, entry: TrashEntry) -> None:
    """The set's name, its folders and its branches must be free."""
    record = entry.record
    if not record.discovered:
        _check_record(ctx, entry)
    if entry.whole and not record.discovered:
        leftovers.require_only_leftovers(entry, record.paths.folder)
        if not files.names_in(record.paths.folder):
            names.check_folder_is_free(ctx.store, record.name)
    parallel.run_all(lambda item: _check_worktree(entry, item), entry.items, ctx.jobs)


def _check_record(ctx: Context, entry: TrashEntry) -> None:
    record = entry.record
    now = ctx.store.load(record.key)
    if not now:
        if entry.whole:
            return
        hint = f"bring the set back first: {text.command('restore', record.name)}"
        raise RefusedError(f"the set '{record.name}' that this member belongs to is gone", hint)

    again = text.command("restore", entry.id)  # by name, it would find the newer removal
    if entry.whole:
        hint = f"remove that one first: {text.command('rm', now.name)} && {again}"
        raise RefusedError(f"there is a set named '{now.name}' again", hint)
    for item in entry.members:
        if now.member(item.name):
            remove = text.command("rm", now.name, "-r", item.name)
            hint = f"remove that one first: {remove} && {again}"
            raise RefusedError(f"'{now.name}' has a member named {item.name} again", hint)


def _check_worktree(entry: TrashEntry, item: TrashedWorktree) -> None:
    member = item.member
    leftovers.require_only_leftovers(entry, member.path)
    if item.git_dir and member.path in layout.registrations(member.clone):
        fix = text.git_command(member.clone, "worktree", "remove", member.path)
        raise RefusedError(f"git has another worktree registered at {member.path}", fix)
    if item.checked_out and item.git_dir:
        _check_branch(item, item.checked_out)


def _check_branch(item: TrashedWorktree, branch: str) -> None:
    clone = item.member.clone_git
    rename = text.git_command(item.member.clone, "branch", "-m", branch, f"{branch}-newer")
    hint = f"give that branch another name, then try again: {rename}"
    if holder := worktrees.holder(clone, branch):
        raise RefusedError(f"the branch '{branch}' is checked out at {holder}", hint)

    ref = f"refs/heads/{branch}"
    related = refs.read(clone, [f"refs/heads/{branch.split('/')[0]}"])
    for other, tip in related.items():
        if other == ref and tip != item.branches.get(branch):
            raise RefusedError(f"the branch '{branch}' has moved since the removal", hint)
        if other.startswith(f"{ref}/") or ref.startswith(f"{other}/"):
            message = f"the branch '{refs.short(other)}' is in the way of '{branch}'"
            raise RefusedError(message, "rename it, then try again")
