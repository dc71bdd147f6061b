"""Giving the user the files of an entry whose clone or history has gone."""

import os
from os.path import join

from gitpolytree import files, parallel, text
from gitpolytree.errors import PolyError
from gitpolytree.sets import moving
from gitpolytree.sets.context import Context
from gitpolytree.sets.trash import kept_objects
from gitpolytree.sets.trash.entry_types import TrashedWorktree, TrashEntry


def require_history(ctx: Context, entry: TrashEntry, *, dry_run: bool) -> None:
    """A ref to a commit with gaps in its history would corrupt the clone."""
    problems = parallel.run_all(lambda item: _problem(entry, item), entry.items, ctx.jobs)
    lines = [problem for problem in problems if problem]
    if not lines:
        return

    if dry_run:
        lines.append("Without --dry-run, its files are copied out of the trash for you.")
        folder = entry.paths.all_files
    else:
        folder = _copy_out(ctx, entry)
        lines.append(f"Your files were copied to {files.shorten(folder)}.")
    if any(item.rebuild for item in entry.items):
        lines.append("Tracked files that had expired from the trash are not among them.")
    lines.append("The removal stays in the trash.")

    again = text.command("restore", entry.id)
    hint = (
        f"put the clone back, or fetch all of its history, then try again: {again}\n"
        "if it moved, first say where it is now: git poly doctor --fix PATH\n"
        f"or copy the files from {folder}"
    )
    raise PolyError("\n".join(lines), hint)


def _problem(entry: TrashEntry, item: TrashedWorktree) -> str | None:
    clone = files.shorten(item.member.clone)
    if not item.has_clone:
        return f"{item.name}: its clone {clone} is gone"
    if not kept_objects.has_whole_history(entry, item):
        return f"{item.name}: part of its history has gone from the clone {clone}"
    return None


def _copy_out(ctx: Context, entry: TrashEntry) -> str:
    """An earlier copy is left alone, as the user may have worked in it."""
    folder = ctx.store.paths.handed_over(entry.record.key, entry.id)
    if os.path.lexists(folder):
        return folder

    draft = entry.paths.scratch(".handed-over")
    files.remove_tree(draft)
    os.makedirs(draft, 0o700)
    for item in entry.items:
        source, copy = entry.paths.files(item.name), join(draft, item.name)
        if files.is_folder(source):
            moving.copy_tree(source, copy)
            if os.path.isfile(join(copy, ".git")):
                with files.writable(copy):
                    files.discard(join(copy, ".git"))
    if files.is_folder(entry.paths.set.folder):
        moving.copy_tree(entry.paths.set.folder, draft)
    # The root may be inside a clone, and there may be secrets among these files.
    files.write(join(draft, ".gitignore"), "*\n")
    moving.move(draft, folder)
    return folder
