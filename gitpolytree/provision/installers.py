"""The package managers, and which of them a member's lockfiles call for.

Each install is frozen, so it changes no tracked file. Each tool's own cache serves all worktrees.
"""

import fnmatch
import json
import os
import re
from collections.abc import Callable, Collection, Mapping, Sequence
from enum import Enum, auto
from types import MappingProxyType
from typing import NamedTuple

from gitpolytree import files
from gitpolytree.git import listing, objects, trees
from gitpolytree.git.handle import Git


class Language(Enum):
    PYTHON = auto()
    NODE = auto()
    RUST = auto()
    GO = auto()
    RUBY = auto()


class Installer(NamedTuple):
    language: Language
    lockfile: str
    command: str
    folder: str | None = None  # what it fills in the worktree
    env: Mapping[str, str] = MappingProxyType({})

    @property
    def tool(self) -> str:
        return self.command.split()[0]

    @property
    def arguments(self) -> list[str]:
        return self.command.split()[1:]

    @property
    def label(self) -> str:
        """The command without its options."""
        return " ".join(word for word in self.command.split() if not word.startswith("-"))


_NPM_CI = "npm ci --prefer-offline --no-audit --no-fund"
# Without a terminal, pnpm stops at this question. CI=true would answer it, but switches off husky.
_PNPM_INSTALL = "pnpm install --frozen-lockfile --config.confirmModulesPurge=false"

# For each language, the first whose lockfile is there wins, unless packageManager names another.
INSTALLERS = (
    Installer(Language.PYTHON, "uv.lock", "uv sync --frozen", ".venv"),
    Installer(Language.PYTHON, "poetry.lock", "poetry install --no-interaction", ".venv"),
    Installer(Language.NODE, "pnpm-lock.yaml", _PNPM_INSTALL, "node_modules"),
    Installer(Language.NODE, "package-lock.json", _NPM_CI, "node_modules"),
    Installer(Language.NODE, "npm-shrinkwrap.json", _NPM_CI, "node_modules"),
    Installer(
        Language.NODE,
        "yarn.lock",
        "yarn install --frozen-lockfile",
        "node_modules",
        env={"YARN_ENABLE_IMMUTABLE_INSTALLS": "true"},
    ),
    Installer(Language.NODE, "bun.lock", "bun install --frozen-lockfile", "node_modules"),
    Installer(Language.NODE, "bun.lockb", "bun install --frozen-lockfile", "node_modules"),
    Installer(Language.RUST, "Cargo.lock", "cargo fetch --locked"),
    Installer(Language.GO, "go.sum", "go mod download"),
    Installer(Language.RUBY, "Gemfile.lock", "bundle install", env={"BUNDLE_FROZEN": "true"}),
)
LOCKFILES = tuple(installer.lockfile for installer in INSTALLERS)
_MANIFEST_OF = {
    Language.NODE: "package.json",
    Language.PYTHON: "pyproject.toml",
    Language.RUST: "Cargo.toml",
    Language.GO: "go.mod",
    Language.RUBY: "Gemfile",
}
MANIFESTS = tuple(_MANIFEST_OF.values())
PYTHON_MANIFESTS = ("pyproject.toml", "setup.cfg", "setup.py", "requirements.txt")
_COMPOSE_FILES = "*compose*.y*ml"

_SETTINGS_FILES = """
.npmrc .yarnrc .yarnrc.yml .yarn/** .pnpmfile.* pnpm-workspace.yaml bunfig.toml binding.gyp
setup.py setup.cfg hatch_build.py uv.toml poetry.toml .python-version requirements*.txt
build.rs .cargo/** rust-toolchain* go.work *.gemspec .bundle/** .gitmodules .worktreeinclude
"""
# Globs for every file that decides which code a setup runs, or which secrets it copies.
DECIDING_FILES = (
    *LOCKFILES,
    *MANIFESTS,
    *_SETTINGS_FILES.split(),
)


# Lockfiles below such folders belong to something other than the repo's own programs.
_SIDE_FOLDER = re.compile(
    r"""
      (.*[-_.])? (examples?|fixtures?|testdata) ([-_.].*)?
    | _* (tests?|specs?|samples?|demos?|templates?|playgrounds?|bench|benchmarks?) _*
    | vendor | third[-_]?party | node_modules | \..*
    """,
    re.I | re.X,
)
_YAML_ITEM = re.compile(r"""^\s*-\s*["']?([^"'\s#]+)""", re.M)

ReadFile = Callable[[str], bytes]  # gives nothing for a file that is absent


class Project(NamedTuple):
    folder: str  # from the top of the worktree; empty for the top itself
    installers: list[Installer]

    def path(self, name: str) -> str:
        return os.path.join(self.folder, name)

    def label(self, installer: Installer) -> str:
        return f"{installer.label} in {self.folder}" if self.folder else installer.label


def is_side_folder(folder: str) -> bool:
    """Whether it is, or is in, a folder of examples, fixtures or other people's code."""
    return any(_SIDE_FOLDER.fullmatch(name) for name in folder.split("/"))


def projects(worktree: str, paths: Collection[str] | None = None) -> list[Project]:
    """The folders that have something to install, top first. `paths` is from `project_files`."""
    return _projects_among(project_files(worktree) if paths is None else paths, _reader(worktree))


def list_files(worktree: str) -> list[str]:
    """The lockfiles, manifests and Compose files that git does not ignore, in any folder."""
    globs = {*LOCKFILES, *MANIFESTS, *PYTHON_MANIFESTS, _COMPOSE_FILES}
    return listing.by_name(Git(worktree, hooks=False), sorted(globs))


def project_files(worktree: str, listed: Sequence[str] | None = None) -> set[str]:
    """The lockfiles and manifests among `list_files`, and those at the top even if ignored."""
    names = (*LOCKFILES, *MANIFESTS)
    if listed is None:
        listed = list_files(worktree)
    paths = [*names, *(path for path in listed if os.path.basename(path) in names)]
    return {path for path in paths if os.path.isfile(os.path.join(worktree, path))}


def projects_at(git: Git, commit: str) -> list[Project]:
    """As `projects`, for a commit that is not checked out."""
    names = {*LOCKFILES, *MANIFESTS, "pnpm-workspace.yaml"}
    entries = {
        path: entry
        for path, entry in trees.each_entry(git, commit)
        if os.path.basename(path) in names
    }

    def read(path: str) -> bytes:
        wanted = [entries[path].object_id] if path in entries else []
        return b"".join(content for _, content in objects.contents(git, wanted))

    return _projects_among(set(entries), read)


def _projects_among(paths: Collection[str], read: ReadFile) -> list[Project]:
    found: list[Project] = []
    for folder in folders_with_lockfiles(paths):
        if is_side_folder(folder):
            continue
        chosen = _choose(folder, paths, read)
        if any(_is_in_workspace(folder, above, read) for above in found):
            chosen = [each for each in chosen if each.language is not Language.NODE]
        if chosen:
            found.append(Project(folder, chosen))
    return found


def folders_with_lockfiles(paths: Collection[str]) -> list[str]:
    return sorted({os.path.dirname(path) for path in paths if os.path.basename(path) in LOCKFILES})


def detect(worktree: str) -> list[Installer]:
    """The installers for the top of a checkout. This runs no git command."""
    return _choose("", files.names_in(worktree), _reader(worktree))


def _reader(worktree: str) -> ReadFile:
    def read(path: str) -> bytes:
        full = os.path.join(worktree, path)
        return (files.read_bytes(full) or b"") if os.path.isfile(full) else b""

    return read


def _choose(folder: str, paths: Collection[str], read: ReadFile) -> list[Installer]:
    """One installer for each language that has a lockfile in the folder."""
    chosen: dict[Language, Installer] = {}
    for installer in INSTALLERS:
        if os.path.join(folder, installer.lockfile) not in paths:
            continue
        if folder and os.path.join(folder, _MANIFEST_OF[installer.language]) not in paths:
            continue  # someone ran the tool in the wrong folder, and committed what it left
        if installer.language not in chosen or installer.tool == _package_manager(folder, read):
            chosen[installer.language] = installer
    return list(chosen.values())


def _package_field(folder: str, name: str, read: ReadFile) -> object:
    try:
        return json.loads(read(os.path.join(folder, "package.json")) or b"{}").get(name)
    except (ValueError, AttributeError):
        return None


def npm_scripts(folder: str) -> dict[str, str]:
    """The scripts in the package.json of a folder that is checked out."""
    scripts = _package_field("", "scripts", _reader(folder))
    return {name: str(code) for name, code in scripts.items()} if isinstance(scripts, dict) else {}


def _package_manager(folder: str, read: ReadFile) -> str:
    """The tool that package.json names, if it names one."""
    return str(_package_field(folder, "packageManager", read)).partition("@")[0].lower()


def _is_in_workspace(folder: str, above: Project, read: ReadFile) -> bool:
    """Whether the Node install of `above` covers the folder, whose own lockfile is then idle."""
    if above.folder and not files.is_within(folder, above.folder):
        return False
    if not any(installer.language is Language.NODE for installer in above.installers):
        return False
    declared = _package_field(above.folder, "workspaces", read)
    if isinstance(declared, dict):
        declared = declared.get("packages")
    patterns = [str(pattern) for pattern in declared] if isinstance(declared, list) else []
    patterns += _YAML_ITEM.findall(os.fsdecode(read(above.path("pnpm-workspace.yaml"))))

    relative = os.path.relpath(folder, above.folder or ".")

    def matches(pattern: str) -> bool:
        pattern = os.path.normpath(pattern)
        same_depth = "**" in pattern or pattern.count("/") == relative.count("/")
        return same_depth and fnmatch.fnmatchcase(relative, pattern)

    is_excluded = any(matches(pattern[1:]) for pattern in patterns if pattern.startswith("!"))
    return not is_excluded and any(matches(pattern) for pattern in patterns)
