"""Folders that tools fill by themselves. They are never copied into a set, nor checkpointed."""

import os

# A package manager fills these, and people do patch what is in them.
_DEPENDENCY_NAMES = frozenset(["node_modules", "bower_components", ".pnpm-store", ".tox", ".nox"])
_DEPENDENCY_ENDINGS = ("/vendor/bundle", "/.yarn/unplugged")

_CACHE_NAMES = frozenset(
    [
        "__pycache__",
        ".gradle",
        ".mypy_cache",
        ".next",
        ".nuxt",
        ".parcel-cache",
        ".pytest_cache",
        ".ruff_cache",
        ".svelte-kit",
        ".turbo",
    ]
)

NAMES = _DEPENDENCY_NAMES | _CACHE_NAMES


def is_virtualenv(path: str) -> bool:
    return os.path.isfile(os.path.join(path, "pyvenv.cfg"))


def is_dependency(path: str) -> bool:
    has_the_name = os.path.basename(path) in _DEPENDENCY_NAMES or path.endswith(_DEPENDENCY_ENDINGS)
    return has_the_name or is_virtualenv(path)


def is_dependency_or_cache(path: str) -> bool:
    if os.path.basename(path) in _CACHE_NAMES or is_dependency(path):
        return True
    return os.path.isfile(os.path.join(path, "CACHEDIR.TAG"))
