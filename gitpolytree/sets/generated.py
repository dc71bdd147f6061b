"""The files that we put in a set's folder, and keeping them out of a checkout around the root."""

import json
import os
from collections.abc import Collection
from contextlib import suppress

from gitpolytree import files
from gitpolytree.git import excludes, layout
from gitpolytree.sets import wires
from gitpolytree.sets.model import Record
from gitpolytree.sets.paths import PRIVATE
from gitpolytree.sets.store import Store
from gitpolytree.sets.stored import Json

BRIEF_MARK = "<!-- Written by git poly at each launch; changes here are overwritten. -->"


def is_brief(path: str) -> bool:
    return os.path.isfile(path) and files.read_text(path).startswith(BRIEF_MARK)


def write_workspace(record: Record, removed: Collection[str] = ()) -> None:
    """List the members for an editor. The user's settings and other folders stay."""
    if record.discovered:
        return
    workspace = _read_workspace(record.paths.workspace)
    if workspace is None:
        return

    by_path: Json = {member.name: {"path": member.name} for member in record.members}
    for folder in workspace["folders"]:
        by_path[folder.get("path")] = folder
    folders = [folder for path, folder in by_path.items() if path not in removed]
    if folders != workspace["folders"]:
        content = json.dumps(workspace | {"folders": folders}, indent=2) + "\n"
        files.write(record.paths.workspace, content, drafts=record.paths.generated)


def _read_workspace(path: str) -> Json | None:
    """None if the user has made it into something that we could not write back."""
    try:
        workspace: Json = json.loads(files.read_bytes(path) or b'{"folders": []}')
        if all(isinstance(folder, dict) for folder in workspace["folders"]):
            return workspace
    except (ValueError, TypeError, KeyError):
        pass
    return None


def is_ours(folder: str, path: str) -> bool:
    """Whether a file in a set's folder holds nothing but what we would write again."""
    if path.startswith(f"{PRIVATE}/"):
        return True
    if path == ".cargo/config.toml":
        return wires.is_marked(os.path.join(folder, path))
    if path.endswith(".code-workspace"):
        return _lists_only_members(_read_workspace(os.path.join(folder, path)))
    return path.endswith(".md") and is_brief(os.path.join(folder, path))


def _lists_only_members(workspace: Json | None) -> bool:
    if not workspace or set(workspace) != {"folders"}:
        return False
    folders = workspace["folders"]
    return all(set(folder) == {"path"} and "/" not in str(folder["path"]) for folder in folders)


def hide_private_folder(store: Store) -> None:
    """If the root is inside a checkout, keep our own folder out of that checkout's status."""
    _set_hidden(store, store.paths.private, hidden=True)


def hide_from_enclosing_repo(store: Store, record: Record) -> None:
    """As `hide_private_folder`, and the set's folder too."""
    hide_private_folder(store)
    if not record.discovered:
        _set_hidden(store, record.paths.folder, hidden=True)


def unhide(store: Store, record: Record) -> None:
    """For a set whose folder has gone. Our own folder stays, and so stays hidden."""
    _set_hidden(store, record.paths.folder, hidden=False)


def follow_moved_root(store: Store, record: Record, old_folder: str) -> None:
    """Hide the set where it is now, and no longer in a checkout around its old root."""
    hide_from_enclosing_repo(store, record)
    old_root = os.path.dirname(old_folder)
    checkout = layout.enclosing(old_root)
    for folder in (old_folder, os.path.join(old_root, PRIVATE)):
        if checkout and not os.path.lexists(folder):
            with suppress(PermissionError):
                excludes.write(checkout, folder, ())


def _set_hidden(store: Store, folder: str, *, hidden: bool) -> None:
    checkout = layout.enclosing(store.root)
    if not checkout or layout.git_dir(checkout) == checkout:  # a bare repo has no status
        return
    pattern = excludes.pattern_for(f"{os.path.relpath(folder, checkout)}/")
    with suppress(PermissionError):  # the checkout may be someone else's
        excludes.write(checkout, folder, [pattern] if hidden else [])
