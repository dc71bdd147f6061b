"""Bringing ignored files, such as secrets, from the clone."""

import os
from collections.abc import Iterator, Sequence
from functools import partial
from os.path import basename, dirname, join, lexists

from gitpolytree import files
from gitpolytree.config.settings import Config
from gitpolytree.errors import UsageError
from gitpolytree.events import Events
from gitpolytree.git import ignore, layout, worktrees
from gitpolytree.model import Member
from gitpolytree.provision.rebuildable import is_rebuildable, is_virtualenv

_DEFAULT_PATTERNS = (".env", ".env.*", "!.env/", "!.env.*/")
_LONGEST_INCLUDE_FILE = 1 << 20


def leads_outside(pattern: str) -> bool:
    return ".." in pattern.removeprefix("!").split("/") or pattern.startswith("~/")


def check_patterns(config: Config) -> None:
    for key in ("copy", "symlink"):
        for pattern in filter(leads_outside, config.all(key)):
            raise UsageError(
                f"poly.{key} is '{pattern}', which leads outside the repo",
                "write a gitignore pattern, or fetch outside files in a postCreate hook",
            )


def _main_checkout(member: Member, config: Config) -> str | None:
    if not config.git_flag("core.bare"):
        return member.source
    default = layout.current_branch(member.source)
    linked = worktrees.listed(member.source)[1:]
    return next((w.path for w in linked if w.branch == default and os.path.isdir(w.path)), None)


def _included(member: Member, clone: str, events: Events) -> list[str]:
    """The branch's .worktreeinclude, or else the clone's, which may be untracked."""
    for folder in (member.path, clone):
        path = join(folder, ".worktreeinclude")
        if os.path.isfile(path) and files.stays_within(path, folder):
            if os.path.getsize(path) > _LONGEST_INCLUDE_FILE:
                raise UsageError(
                    ".worktreeinclude is larger than 1 MiB", "use fewer, wider patterns"
                )
            content = files.read_text(path).removeprefix("\ufeff")
            if "\0" in content:
                raise UsageError(".worktreeinclude is not UTF-8 text", "save it as UTF-8")
            lines = [line for line in content.splitlines() if line.strip() and line[0] != "#"]
            for line in filter(leads_outside, lines):
                events.warn(
                    f"{member.name}: refusing '{line}' in .worktreeinclude: "
                    "it leads outside the repo"
                )
            return [line.removeprefix("./") for line in lines if not leads_outside(line)]
    return []


def _candidates(clone: str, patterns: Sequence[str]) -> Iterator[str]:
    """Ignored paths; folders end in a slash. A dependency folder is entered only when named."""
    named = {part for pattern in patterns if pattern[0] != "!" for part in pattern.split("/")}

    def enter(top: str, path: str) -> bool:
        full = os.path.normpath(join(clone, top, path))
        if lexists(join(full, ".git")) or is_virtualenv(full):
            return False
        return not is_rebuildable(full) or not named.isdisjoint((top + path).rstrip("/").split("/"))

    for top in ignore.ignored_entries(clone):
        yield top
        if top.endswith("/") and enter(top, ""):
            for path, entry in files.walk(join(clone, top), partial(enter, top)):
                yield top + path + ("/" if entry.is_dir(follow_symlinks=False) else "")


def bring(member: Member, config: Config, events: Events, drafts: str) -> list[str]:
    """Copy and link; never overwrite. Returns the paths that were made."""
    clone = _main_checkout(member, config)
    if not clone:
        return []
    copied, linked, excluded = (
        [p.removeprefix("./") for p in config.all(k)] for k in ("copy", "symlink", "exclude")
    )
    copied = [*_included(member, clone, events), *copied]
    found = dict.fromkeys(_candidates(clone, copied))
    paths = [path for path in found if copied or linked or basename(path).startswith(".env")]
    if not paths:
        return []
    with ignore.matcher() as matching:
        unwanted = matching(excluded, paths)
        paths = [path for path in paths if path not in unwanted]
        holds_unwanted = {
            f"{folder}/" for path in unwanted for folder in files.ancestors(dirname(path))
        }
        links = {path.rstrip("/") for path in matching(linked, paths) - holds_unwanted}
        copies = matching([*_DEFAULT_PATTERNS, *copied], [p for p in paths if not p.endswith("/")])
    plan = {p: True for p in sorted(links) if links.isdisjoint(files.ancestors(dirname(p)))}
    # Links come last, so that those which point at other copies find them.
    rest = sorted(copies, key=lambda path: (os.path.islink(join(clone, path)), path))
    plan |= {path: False for path in rest if links.isdisjoint(files.ancestors(path))}
    wanted = [
        p for p in plan if not lexists(join(member.path, p)) and _is_safe(member, clone, p, events)
    ]
    ignored = ignore.ensure_ignored(member.source, member.path, wanted)
    for path in wanted:
        if path in ignored:
            _place(clone, member.path, path, plan[path], drafts)
        else:
            events.warn(f"{member.name}: not copying {path}: this branch would not ignore it")
    return [path for path in wanted if path in ignored]


def _is_safe(member: Member, clone: str, path: str, events: Events) -> bool:
    source, folder = join(clone, path), dirname(join(member.path, path))
    if not files.stays_within(source, clone):
        problem = "it is a link that leads outside the clone"
    elif os.path.realpath(folder) != folder or any(map(os.path.isfile, files.ancestors(folder))):
        problem = "on this branch, its folder is a link or a file"
    elif is_virtualenv(source):
        problem = "a virtualenv would still point at the clone"
    else:
        return os.path.isfile(source) or os.path.isdir(source)
    events.warn(f"{member.name}: refusing to bring {path}: {problem}")
    return False


def _place(clone: str, worktree: str, path: str, link: bool, drafts: str) -> None:
    source, target = join(clone, path), join(worktree, path)
    for folder in reversed([*files.ancestors(dirname(path))]):
        if not os.path.isdir(join(worktree, folder)):
            os.mkdir(join(worktree, folder), os.stat(join(clone, folder)).st_mode & 0o777 | 0o700)
    if link:
        os.symlink(source, target)
        return
    if os.path.islink(source):
        twin = join(worktree, os.path.relpath(os.path.realpath(source), clone))
        if os.path.exists(twin) or os.path.isdir(source):
            os.symlink(os.path.relpath(twin, dirname(target)), target)
            return
    files.copy_file(source, target, drafts)
