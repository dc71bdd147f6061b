"""What a server or an editor may write in the place of a removed set, and nobody would miss."""

import os
import tempfile
from os.path import basename, dirname, join, lexists

from gitpolytree import files, temporary
from gitpolytree.errors import RefusedError
from gitpolytree.git import ignore, layout, objects
from gitpolytree.git.handle import Git
from gitpolytree.sets import dependency_folders, moving
from gitpolytree.sets.trash import kept_objects
from gitpolytree.sets.trash.entry_types import TrashedWorktree, TrashEntry


def require_only_leftovers(entry: TrashEntry, place: str) -> None:
    """Refuse unless it holds only folders, dependencies, caches and files that are ignored."""
    if obstacles := _obstacles(entry, place):
        message = f"{files.shorten(obstacles[0])} is in the way"
        raise RefusedError(message, "move it away, then try again")


def move_aside(entry: TrashEntry, place: str) -> str | None:
    """Make the place free. Returns where its leftovers are now, if there were any."""
    require_only_leftovers(entry, place)
    if not files.names_in(place):
        return None
    os.makedirs(entry.record.paths.leftovers, exist_ok=True)
    folder = tempfile.mkdtemp(prefix=f"{entry.id}-", dir=entry.record.paths.leftovers)
    aside = join(folder, basename(place))
    moving.move(place, aside)
    return aside


def _obstacles(entry: TrashEntry, place: str) -> list[str]:
    if not lexists(place):
        return []
    if not files.is_folder(place):
        return [place]

    def is_ordinary(path: str) -> bool:
        return not dependency_folders.is_dependency_or_cache(join(place, path))

    found = set()
    for _, child in files.walk(place, is_ordinary):
        is_file = not child.is_dir(follow_symlinks=False)
        if child.name == ".git":
            return [dirname(child.path)]
        if is_file and child.name != ".DS_Store":
            found.add(child.path)

    for item in entry.items:
        top = item.member.path
        own = [os.path.relpath(path, top) for path in found if files.is_within(dirname(path), top)]
        if own and item.has_clone:
            found -= {join(top, path) for path in _ignored(entry, item, own)}
    return sorted(found)


def _ignored(entry: TrashEntry, item: TrashedWorktree, paths: list[str]) -> set[str]:
    """By the rules that the worktree had, which are laid out in a scratch folder for git."""
    folders = {""}
    for path in paths:
        folders.update(files.ancestors(dirname(path)))

    with temporary.folder() as scratch:
        for folder in folders:
            rules = _rules_in(entry, item, join(folder, ".gitignore"))
            if not folder:
                rules = "\n".join([*item.excludes, rules])
            files.write(join(scratch, folder, ".gitignore"), rules)
        git = Git(scratch, layout.common_dir(item.member.clone), scratch, hooks=False)
        return ignore.ignored_among(git, paths)


def _rules_in(entry: TrashEntry, item: TrashedWorktree, path: str) -> str:
    """A tracked .gitignore may have expired from the trash."""
    in_trash = join(entry.paths.files(item.name), path)
    if os.path.isfile(in_trash) or not item.head:
        return files.read_text(in_trash)
    git = kept_objects.clone_git(entry, item)
    blobs = dict(objects.contents(git, [f"{item.head}:{path}"]))
    return os.fsdecode(b"".join(blobs.values()))
