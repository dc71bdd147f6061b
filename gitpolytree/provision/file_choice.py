"""Choosing which of a clone's ignored files, such as secrets, a member gets."""

import os
import re
from collections.abc import Iterable, Sequence
from os.path import basename, dirname, join
from typing import NamedTuple

from gitpolytree import files
from gitpolytree.config.settings import Config
from gitpolytree.errors import UsageError
from gitpolytree.events import Events
from gitpolytree.git import ignore, listing
from gitpolytree.git.handle import Git
from gitpolytree.sets import dependency_folders
from gitpolytree.sets.model import Member
from gitpolytree.sets.paths import PRIVATE, enclosing_root

# Installs and agents need these as much as the app needs its .env.
SETTINGS_FILES = (
    ".npmrc",
    ".yarnrc.yml",
    ".envrc",
    "CLAUDE.local.md",
    ".claude/settings.local.json",
)

_ALWAYS_COPIED = (
    ".env",
    ".env.*",
    "!.env/",
    "!.env.*/",
    *(f"**/{path}" for path in SETTINGS_FILES),
)
_OTHER_VERSION_CONTROL = (".jj", ".hg", ".sl", ".svn", ".bzr", ".pijul")
# Nobody misses these in a new worktree, so they are not named among what was left out.
_OUTPUT = re.compile(
    r"""
      .*\.(log|py[co]|o|class|swp|tmp|bak|orig|pid|iml|egg-info|tsbuildinfo) | .*~ | \..*cache
    | dist | build | out | target | te?mp | logs? | coverage | htmlcov | \.coverage | \.hypothesis
    | \.DS_Store | \.idea | \.vscode | \.direnv | \.husky | _
    """,
    re.X,
)
_INCLUDE_FILE = ".worktreeinclude"
_LARGEST_INCLUDE_FILE = 1 << 20


class ChosenFiles(NamedTuple):
    """Paths from the top of the checkout."""

    to_link: list[str]
    to_copy: list[str]
    empty_folders: list[str]
    left_out: list[str]  # ignored files and folders that the user may miss


def is_usual(path: str) -> bool:
    """Whether it is one of the files that come along without being asked for."""
    name = basename(path)
    is_dotenv = name == ".env" or name.startswith(".env.")
    return is_dotenv or any(f"/{path}".endswith(f"/{each}") for each in SETTINGS_FILES)


def untracked_among(member: Member, paths: Sequence[str]) -> list[str]:
    """Those that the clone neither tracks nor ignores."""
    if not paths or not os.path.lexists(join(member.clone, ".git")):
        return []
    return listing.untracked_among(member.clone_git, paths)


def leads_outside(pattern: str) -> bool:
    return ".." in pattern.removeprefix("!").split("/") or pattern.startswith("~/")


def choose(member: Member, checkout: str, config: Config, events: Events) -> ChosenFiles:
    """`checkout` is the clone's own worktree, which has the files."""
    copy_patterns = [*_include_patterns(member, checkout, events), *_patterns(config, "copy")]
    link_patterns = _patterns(config, "symlink")
    entries = _ignored_entries(checkout)
    candidates = _with_contents(checkout, entries, copy_patterns)
    notable = [path for path in entries if _may_be_missed(checkout, path)]
    if not copy_patterns and not link_patterns:
        candidates = [path for path in candidates if is_usual(path)]
    if not candidates and not notable:
        return ChosenFiles([], [], [], [])

    with ignore.matcher() as matching:
        excluded = matching(_patterns(config, "exclude"), list({*candidates, *notable}))
        allowed = [path for path in candidates if path not in excluded]
        plain_files = [path for path in allowed if not path.endswith("/")]
        copies = matching([*_ALWAYS_COPIED, *copy_patterns], plain_files)
        links = {path.rstrip("/") for path in matching(link_patterns, allowed)}
        empty = matching(copy_patterns, [path for path in allowed if _is_empty(checkout, path)])

    # A link to a folder would also give what is excluded inside it.
    for path in excluded:
        links.difference_update(files.ancestors(dirname(path)))
    brought = {folder for path in (*links, *copies) for folder in files.ancestors(path)}

    def not_behind_a_link(paths: Iterable[str]) -> list[str]:
        stripped = (path.rstrip("/") for path in paths)
        return sorted(path for path in stripped if links.isdisjoint(files.ancestors(path)))

    return ChosenFiles(
        to_link=sorted(path for path in links if links.isdisjoint(files.ancestors(dirname(path)))),
        to_copy=not_behind_a_link(copies),
        empty_folders=not_behind_a_link(empty),
        left_out=[
            path for path in notable if path not in excluded and path.rstrip("/") not in brought
        ],
    )


def _is_empty(checkout: str, path: str) -> bool:
    full = join(checkout, path)
    return path.endswith("/") and os.access(full, os.R_OK) and not files.names_in(full)


def _may_be_missed(checkout: str, entry: str) -> bool:
    path = entry.rstrip("/")
    full = join(checkout, path)
    if any(_OUTPUT.fullmatch(name) for name in path.split("/")) or _is_ours(full):
        return False
    if dependency_folders.is_dependency_or_cache(full) or os.path.lexists(join(full, ".git")):
        return False
    if entry.endswith("/") and os.access(full, os.R_OK):
        # Git also lists a folder that merely has nothing but ignored files in it.
        inside = files.names_in(full)
        return any(
            not _OUTPUT.fullmatch(name) and name not in dependency_folders.NAMES for name in inside
        )
    return True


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
    # What a sandbox has written must not be able to ask for more of the clone's secrets.
    for folder in (checkout,) if member.untrusted else (member.path, checkout):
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


def _ignored_entries(checkout: str) -> list[str]:
    git = Git.at(checkout)
    entries = [*ignore.ignored_entries(git), *sorted(ignore.ignored_among(git, _pipes(checkout)))]
    return [path for path in dict.fromkeys(entries) if not _is_repo_data(path)]


def _pipes(checkout: str) -> list[str]:
    """Git does not list pipes, so we look for a .env that is one, two folders down at most."""

    def should_enter(folder: str) -> bool:
        if folder.count("/") > 1 or basename(folder).startswith("."):
            return False
        full = join(checkout, folder)
        return basename(folder) not in dependency_folders.NAMES and not os.path.lexists(
            f"{full}/.git"
        )

    found = files.walk(checkout, should_enter)
    return [
        path for path, entry in found if entry.name.startswith(".env") and files.is_pipe(entry.path)
    ]


def _is_repo_data(path: str) -> bool:
    """A copy of another tool's .git folder would make it take the member for the clone."""
    return any(name in _OTHER_VERSION_CONTROL for name in path.split("/"))


def _with_contents(checkout: str, entries: list[str], copy_patterns: Sequence[str]) -> list[str]:
    """Folders end in a slash. A dependency folder is entered only if a pattern names it."""
    named = set()
    for pattern in copy_patterns:
        if not pattern.startswith("!"):
            named.update(pattern.split("/"))

    def should_enter(folder: str) -> bool:
        full = join(checkout, folder)
        if os.path.lexists(join(full, ".git")) or dependency_folders.is_virtualenv(full):
            return False
        if _is_ours(full) or _is_repo_data(folder):
            return False
        is_named = not named.isdisjoint(folder.split("/"))
        return is_named or not dependency_folders.is_dependency_or_cache(full)

    def contents(top: str) -> list[str]:
        found = []
        for path, entry in files.walk(join(checkout, top), lambda inner: should_enter(top + inner)):
            found.append(f"{top}{path}/" if entry.is_dir(follow_symlinks=False) else top + path)
        return found

    paths = []
    for path in entries:
        paths.append(path)
        if path.endswith("/") and should_enter(path.rstrip("/")):
            paths += contents(path)
    return [path for path in dict.fromkeys(paths) if not _is_repo_data(path)]


def _is_ours(folder: str) -> bool:
    """The root may be inside the clone, and its sets and its trash hold other repos' secrets."""
    if basename(folder) == PRIVATE:
        return True
    beside_ours = os.path.isdir(join(dirname(folder), PRIVATE))
    return beside_ours and enclosing_root(folder) == dirname(folder)
