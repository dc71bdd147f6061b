"""The package managers, and which of them a member's lockfiles call for.

Each install is frozen, so it changes no tracked file. Each tool's own cache serves all worktrees.
"""

import json
import os
from collections.abc import Mapping
from enum import Enum, auto
from types import MappingProxyType
from typing import NamedTuple

from gitpolytree import files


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

# For each language, the first whose lockfile is there wins, unless packageManager names another.
INSTALLERS = (
    Installer(Language.PYTHON, "uv.lock", "uv sync --frozen", ".venv"),
    Installer(Language.PYTHON, "poetry.lock", "poetry install --no-interaction", ".venv"),
    Installer(
        Language.NODE,
        "pnpm-lock.yaml",
        "pnpm install --frozen-lockfile",
        "node_modules",
        env={"CI": "true"},
    ),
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
MANIFESTS = ("package.json", "pyproject.toml", "Cargo.toml", "go.mod", "Gemfile")

_SETTINGS_FILES = """
.npmrc .yarnrc .yarnrc.yml .yarn/** .pnpmfile.* pnpm-workspace.yaml bunfig.toml binding.gyp
setup.py setup.cfg hatch_build.py uv.toml poetry.toml .python-version requirements*.txt
build.rs .cargo/** rust-toolchain* go.work *.gemspec .bundle/** .gitmodules .worktreeinclude
"""
# Globs for every file that decides which code a setup runs, or which secrets it copies.
DECIDING_FILES = (
    *(installer.lockfile for installer in INSTALLERS),
    *MANIFESTS,
    *_SETTINGS_FILES.split(),
)


def detect(worktree: str) -> list[Installer]:
    """One installer for each language that has a lockfile at the top of the worktree."""
    chosen: dict[Language, Installer] = {}
    for installer in INSTALLERS:
        if not os.path.isfile(os.path.join(worktree, installer.lockfile)):
            continue
        if installer.language not in chosen or installer.tool == _package_manager(worktree):
            chosen[installer.language] = installer
    return list(chosen.values())


def _package_manager(worktree: str) -> str:
    """The tool that package.json names, if it names one."""
    try:
        manifest = json.loads(files.read_bytes(os.path.join(worktree, "package.json")) or b"{}")
        return str(manifest.get("packageManager", "")).partition("@")[0].lower()
    except (ValueError, AttributeError):
        return ""
