"""Frozen installs, chosen by lockfile. Each tool's own cache is shared by all worktrees."""

import json
import os
from typing import NamedTuple

from gitpolytree import files


class Installer(NamedTuple):
    ecosystem: str
    lockfile: str
    command: str
    folder: str = ""  # what it fills in the worktree
    env: tuple[tuple[str, str], ...] = ()

    @property
    def tool(self) -> str:
        return self.command.split()[0]

    @property
    def label(self) -> str:
        return " ".join(word for word in self.command.split() if not word.startswith("-"))


# Within an ecosystem the first whose lockfile is there wins, unless packageManager says otherwise.
INSTALLERS = (
    Installer("python", "uv.lock", "uv sync --frozen", ".venv"),
    Installer("python", "poetry.lock", "poetry install --no-interaction", ".venv"),
    Installer(
        "node",
        "pnpm-lock.yaml",
        "pnpm install --frozen-lockfile",
        "node_modules",
        (("CI", "true"),),
    ),
    Installer(
        "node", "package-lock.json", "npm ci --prefer-offline --no-audit --no-fund", "node_modules"
    ),
    Installer(
        "node",
        "npm-shrinkwrap.json",
        "npm ci --prefer-offline --no-audit --no-fund",
        "node_modules",
    ),
    Installer(
        "node",
        "yarn.lock",
        "yarn install --frozen-lockfile",
        "node_modules",
        (("YARN_ENABLE_IMMUTABLE_INSTALLS", "true"),),
    ),
    Installer("node", "bun.lock", "bun install --frozen-lockfile", "node_modules"),
    Installer("node", "bun.lockb", "bun install --frozen-lockfile", "node_modules"),
    Installer("rust", "Cargo.lock", "cargo fetch --locked"),
    Installer("go", "go.sum", "go mod download"),
    Installer("ruby", "Gemfile.lock", "bundle install", "", (("BUNDLE_FROZEN", "true"),)),
)
LOCKFILES = tuple(installer.lockfile for installer in INSTALLERS)
MANIFESTS = ("package.json", "pyproject.toml", "Cargo.toml", "go.mod", "Gemfile")
# Besides those, files that decide which code an install runs.
INSTALL_SETTINGS = (
    *(".npmrc", ".yarnrc", ".yarnrc.yml", ".yarn/**", ".pnpmfile.*", "pnpm-workspace.yaml"),
    *("bunfig.toml", "binding.gyp", "setup.py", "setup.cfg", "hatch_build.py", "uv.toml"),
    *("poetry.toml", ".python-version", "requirements*.txt", "build.rs", ".cargo/**"),
    *("rust-toolchain*", "go.work", "*.gemspec", ".bundle/**", ".gitmodules", ".worktreeinclude"),
)


def _package_manager(worktree: str) -> str:
    try:
        manifest = json.loads(files.read_bytes(os.path.join(worktree, "package.json")) or b"{}")
        return str(manifest.get("packageManager", "")).partition("@")[0].lower()
    except (ValueError, AttributeError):
        return ""


def detect(worktree: str) -> list[Installer]:
    present = [i for i in INSTALLERS if os.path.isfile(os.path.join(worktree, i.lockfile))]
    named = _package_manager(worktree) if len(present) > 1 else ""
    chosen: dict[str, Installer] = {}
    for installer in present:
        if installer.ecosystem not in chosen or installer.tool == named:
            chosen[installer.ecosystem] = installer
    return list(chosen.values())
