"""Letting go of what can be had again. Whatever exists only in the trash stays."""

from contextlib import suppress
from os.path import join

from gitpolytree import files
from gitpolytree.sets import dependency_folders, readonly, setup_state
from gitpolytree.sets.trash import entry as entries
from gitpolytree.sets.trash import survey
from gitpolytree.sets.trash.entry_types import TrashedWorktree, TrashEntry
from gitpolytree.sets.trash.survey import FindMerged, Survey


def expire(entry: TrashEntry, find_merged: FindMerged) -> TrashEntry | None:
    """Returns what is left of the entry, if anything. The caller holds the entry's lock."""
    surveys = {item.name: survey.of_worktree(entry, item, find_merged) for item in entry.items}
    rest = survey.of_the_rest(entry)
    if not rest.unique and not any(found.unique for found in surveys.values()):
        entries.delete(entry.paths)
        return None

    # The entry says how to rebuild each file before that file goes.
    for item in entry.items:
        steps = (*item.rebuild, *surveys[item.name].rebuild)
        entry = entry.with_items(item._replace(rebuild=steps))
    entry = entries.save(entry._replace(expired=True))

    for item in entry.items:
        _thin_out(entry, item, surveys[item.name])
    _delete(entry.paths.set.folder, rest.tool_output)
    files.remove_tree(entry.paths.set.checkpoints)
    files.discard(entry.paths.size)
    return entry


def _thin_out(entry: TrashEntry, item: TrashedWorktree, found: Survey) -> None:
    home, state = entry.paths.files(item.name), entry.paths.member(item.name)
    if any(dependency_folders.is_dependency(join(home, path)) for path in found.tool_output):
        setup_state.forget_install(state)  # or the next launch would not install them again
    if entry.is_reference(item) and found.rebuild:
        readonly.unprotect(home)

    for step in found.rebuild:
        _delete(join(home, step.submodule), step.paths)
    _delete(home, found.tool_output)
    files.remove_tree(state.checkpoints)


def _delete(top: str, paths: list[str]) -> None:
    for path in paths:
        with suppress(PermissionError):
            files.remove_tree(join(top, path))
