"""Folders that tools make again by themselves: never copied, and safe to let expire."""

import os

DEPENDENCY_FOLDERS = frozenset(
    """node_modules bower_components .pnpm-store __pycache__ .mypy_cache .pytest_cache .ruff_cache
    .tox .nox .next .nuxt .svelte-kit .turbo .parcel-cache .gradle""".split()
)


def is_virtualenv(path: str) -> bool:
    return os.path.isfile(os.path.join(path, "pyvenv.cfg"))


def is_rebuildable(path: str) -> bool:
    return (
        os.path.basename(path) in DEPENDENCY_FOLDERS
        or path.endswith(("/vendor/bundle", "/.yarn/unplugged"))
        or is_virtualenv(path)
        or os.path.isfile(os.path.join(path, "CACHEDIR.TAG"))
    )
