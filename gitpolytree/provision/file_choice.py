"""Choosing which of a clone's ignored files, such as secrets, a member gets."""

import os
from collections.abc import Sequence
from os.path import basename, dirname, join
from typing import NamedTuple

from gitpolytree import files
from gitpolytree.config.settings import Config
from gitpolytree.errors import UsageError
from gitpolytree.events import Events
from gitpolytree.git import ignore
from gitpolytree.git.handle import Git
from gitpolytree.sets import dependency_folders
from gitpolytree.sets.model import Member
from gitpolytree.sets.paths import PRIVATE, enclosing_root

_ALWAYS_COPIED = (".env", ".env.*", "!.env/", "!.env.*/")
_INCLUDE_FILE = ".worktreeinclude"
_LARGEST_INCLUDE_FILE = 1 << 20


class ChosenFiles(NamedTuple):
    """Paths from the top of the checkout."""

    to_link: list[str]
    to_copy: list[str]


def leads_outside(pattern: str) -> bool:
    return ".." in pattern.removeprefix("!").split("/") or pattern.startswith("~/")


def choose(member: Member, checkout: str, config: Config, events: Events) -> ChosenFiles:
    """`checkout` is the clone's own worktree, which has the files."""
    copy_patterns = [*_include_patterns(member, checkout, events), *_patterns(config, "copy")]
    link_patterns = _patterns(config, "symlink")
    candidates = _ignored_paths(checkout, copy_patterns)
    if not copy_patterns and not link_patterns:
        candidates = [path for path in candidates if basename(path).startswith(".env")]
    if not candidates:
        return ChosenFiles([], [])

    with ignore.matcher() as matching:
        excluded = matching(_patterns(config, "exclude"), candidates)
        allowed = [path for path in candidates if path not in excluded]
        plain_files = [path for path in allowed if not path.endswith("/")]
        copies = matching([*_ALWAYS_COPIED, *copy_patterns], plain_files)
        links = {path.rstrip("/") for path in matching(link_patterns, allowed)}

    # A link to a folder would also give what is excluded inside it.
    for path in excluded:
        links.difference_update(files.ancestors(dirname(path)))
    return ChosenFiles(
        to_link=sorted(path for path in links if links.isdisjoint(files.ancestors(dirname(path)))),
        to_copy=sorted(path for path in copies if links.isdisjoint(files.ancestors(path))),
    )


def _patterns(config: Config, key: str) -> list[str]:
    return [pattern.removeprefix("./") for pattern in config.all(key)]


def _include_patterns(member: Member, checkout: str, events: Events) -> list[str]:
    patterns = []
    for line in _read_include_file(member, checkout).splitlines():
        if not line.strip() or line.startswith("#"):
            continue
        if leads_outside(line):
            problem = "it leads outside the repo"
            events.warn(f"{member.name}: refusing '{line}' in {_INCLUDE_FILE}: {problem}")
        else:
            patterns.append(line.removeprefix("./"))
    return patterns


def _read_include_file(member: Member, checkout: str) -> str:
    """The branch's .worktreeinclude, or else the clone's, which may be untracked."""
    for folder in (member.path, checkout):
        path = join(folder, _INCLUDE_FILE)
        if not os.path.isfile(path) or not files.stays_within(path, folder):
            continue
        if os.path.getsize(path) > _LARGEST_INCLUDE_FILE:
            raise UsageError(f"{_INCLUDE_FILE} is larger than 1 MiB", "use fewer, wider patterns")
        content = files.read_text(path).removeprefix("\ufeff")
        if "\0" in content:
            raise UsageError(f"{_INCLUDE_FILE} is not UTF-8 text", "save it as UTF-8")
        return content
    return ""


def _ignored_paths(checkout: str, copy_patterns: Sequence[str]) -> list[str]:
    """Folders end in a slash. A dependency folder is entered only if a pattern names it."""
    named = set()
    for pattern in copy_patterns:
        if not pattern.startswith("!"):
            named.update(pattern.split("/"))

    def should_enter(folder: str) -> bool:
        full = join(checkout, folder)
        if os.path.lexists(join(full, ".git")) or dependency_folders.is_virtualenv(full):
            return False
        if _is_ours(full):
            return False
        is_named = not named.isdisjoint(folder.split("/"))
        return is_named or not dependency_folders.is_dependency_or_cache(full)

    def contents(top: str) -> list[str]:
        found = []
        for path, entry in files.walk(join(checkout, top), lambda inner: should_enter(top + inner)):
            found.append(f"{top}{path}/" if entry.is_dir(follow_symlinks=False) else top + path)
        return found

    paths = []
    for path in ignore.ignored_entries(Git.at(checkout)):
        paths.append(path)
        if path.endswith("/") and should_enter(path.rstrip("/")):
            paths += contents(path)
    return list(dict.fromkeys(paths))


def _is_ours(folder: str) -> bool:
    """The root may be inside the clone, and its sets and its trash hold other repos' secrets."""
    if basename(folder) == PRIVATE:
        return True
    beside_ours = os.path.isdir(join(dirname(folder), PRIVATE))
    return beside_ours and enclosing_root(folder) == dirname(folder)
