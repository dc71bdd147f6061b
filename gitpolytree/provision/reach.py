"""Whether an install or a hook may use more of the set than its member, and so has to wait."""

import os
import re
from collections.abc import Sequence
from typing import NamedTuple

from gitpolytree import files
from gitpolytree.git import index
from gitpolytree.provision import installers
from gitpolytree.provision.installers import Project
from gitpolytree.sets.model import Member, Record

# Besides manifests and lockfiles, these can name a package by its path.
_FILES_WITH_PATHS = ("go.work", "pnpm-workspace.yaml", "uv.toml", ".npmrc", ".cargo/config.toml")
_PYTHON_BUILD_SCRIPTS = ("setup.py", "hatch_build.py", "build.py")
_RECIPES = {
    "make": ("GNUmakefile", "makefile", "Makefile"),
    "just": ("justfile", "Justfile", ".justfile"),
    "task": ("Taskfile.yml", "Taskfile.yaml"),
    "mise": ("mise.toml", ".mise.toml"),
    "rake": ("Rakefile",),
}
_SCRIPT_ENDINGS = ("", ".js", ".cjs", ".mjs", ".py")  # require() and import leave these out
_NPM_SCRIPT = re.compile(r"(pre|post)?(install|prepare|dependencies)|prepublish")
_WORD = re.compile(r"[\w./~:@+-]+")
_MOST_FILES = 200
_MOST_BYTES = 200_000


class _Script(NamedTuple):
    folder: str  # the scripts that it names may be beside it
    code: str


def install_needs_the_set(
    record: Record,
    member: Member,
    command: str | None,
    projects: Sequence[Project],
    manifests: Sequence[str],
) -> bool:
    """`command` is the user's own install. `manifests` has the lockfiles too, in any folder."""
    beside = [project.path(name) for project in projects for name in _FILES_WITH_PATHS]
    by_path = re.compile(rf"\.\./(\*|({_sibling_names(record, member)})(?![\w-]))|POLY_SET_DIR")
    for path in (*manifests, *beside):
        if by_path.search(files.read_plain_file(os.path.join(member.path, path))):
            return True

    for folder in dict.fromkeys(["", *(project.folder for project in projects)]):
        top = os.path.join(member.path, folder)
        scripts = [name for name in installers.npm_scripts(top) if _NPM_SCRIPT.fullmatch(name)]
        code = " ".join([command or "", *scripts, *_PYTHON_BUILD_SCRIPTS])
        if _reaches_out(record, member, top, _Script(top, code)):
            return True
    links = index.symlinks(member.git.without_hooks())
    return any(_leads_to_a_sibling(record, member, link) for link in links)


def script_needs_the_set(record: Record, member: Member, path: str) -> bool:
    """For a script that runs at the top of the member."""
    return _reaches_out(record, member, member.path, _read_script(path))


def is_about_the_set(record: Record, member: Member, code: str) -> bool:
    """Whether a script, or what a script has printed, shows a way out of the member."""
    parent_folder = r"(?<![\w.])\.\.(?![\w.])"
    sibling = rf"""[/"']({_sibling_names(record, member)})(?![\w.-])"""
    return bool(re.search(rf"{parent_folder}|{sibling}|POLY_SET_DIR|git[ -]poly", code))


def _sibling_names(record: Record, member: Member) -> str:
    """As a pattern. With no siblings, it is one that matches nothing."""
    names = [re.escape(other.name) for other in record.members if other.name != member.name]
    return "|".join(names) or "(?!)"


def _leads_to_a_sibling(record: Record, member: Member, link: str) -> bool:
    target = os.path.realpath(os.path.join(member.path, link))
    return files.is_within(target, record.paths.folder) and not files.is_within(target, member.path)


def _reaches_out(record: Record, member: Member, top: str, first: _Script) -> bool:
    """Read a script that runs in `top`, and every script that it names."""
    npm_scripts = installers.npm_scripts(top)
    unread = [first]
    seen: set[str] = set()
    while unread:
        script = unread.pop()
        if len(seen) > _MOST_FILES or is_about_the_set(record, member, script.code):
            return True
        for word in set(_WORD.findall(script.code)):
            if word in npm_scripts:
                unread.append(_Script(top, npm_scripts.pop(word)))
            for path in _files_meant(word, {top, script.folder}) - seen:
                seen.add(path)
                unread.append(_read_script(path))
    return False


def _files_meant(word: str, folders: set[str]) -> set[str]:
    """A word that begins with a slash may be the rest of a path, as in "$HERE/setup.sh"."""
    if os.path.basename(word) in (*installers.LOCKFILES, *installers.MANIFESTS):
        return set()  # these hold no code, and have been searched for paths
    names = {os.path.expanduser(word), word.lstrip("/"), *_RECIPES.get(word, ())}
    paths = {
        os.path.normpath(os.path.join(folder, name + ending))
        for folder in folders
        for name in names
        for ending in _SCRIPT_ENDINGS
    }
    return {path for path in paths if os.path.isfile(path)}


def _read_script(path: str) -> _Script:
    """A compiled program counts as empty, and so does a file that is too large to be a script."""
    is_readable = os.path.isfile(path) and os.access(path, os.R_OK)
    code = files.read_text(path) if is_readable and os.path.getsize(path) < _MOST_BYTES else ""
    return _Script(os.path.dirname(path), "" if "\0" in code else code)
