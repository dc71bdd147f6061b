"""The programs and package caches of this machine that a sandbox may read."""

import os
import shutil
from collections.abc import Iterable
from os.path import basename, dirname, join

from gitpolytree import files
from gitpolytree.config.settings import xdg
from gitpolytree.sandboxes.base import Cache

_SYSTEM_FOLDERS = ("/usr/", "/bin/", "/sbin/", "/lib/")
_PARTS_OF_A_PREFIX = ("bin", "lib", "libexec", "share/git-core", "ssl", "pyvenv.cfg", "include")


def program_paths(names: Iterable[str]) -> list[str]:
    """What each of these programs needs from outside the system's folders."""
    needed: list[str] = []
    seen = set()
    pending = list(names)
    for name in pending:  # the list grows as the interpreters of scripts are found
        found = shutil.which(name)
        if not found or found in seen:
            continue
        seen.add(found)
        real = os.path.realpath(found)
        needed += [os.path.abspath(found), real, *_installed_with(real)]
        pending += _interpreter_words(real)

    unique = dict.fromkeys(needed)
    return [path for path in unique if os.path.exists(path) and not _is_system(path)]


def _is_system(path: str) -> bool:
    return path.startswith(_SYSTEM_FOLDERS)


def _installed_with(program: str) -> list[str]:
    """The rest of a Node package tree, or of a prefix such as a virtualenv."""
    above, in_a_package, _ = program.partition("/node_modules/")
    if in_a_package:
        return [f"{above}/node_modules"]

    # A version manager such as pyenv keeps its versions beside its shims, and Go its library.
    prefix = dirname(dirname(program))
    if basename(dirname(program)) == "shims" or os.path.isdir(join(prefix, "pkg/tool")):
        return [] if files.is_within(os.path.expanduser("~"), prefix) else [prefix]

    # ~/bin and ~/.local/bin are not part of one program's installation.
    home = os.path.realpath(os.path.expanduser("~"))
    is_shared = files.is_within(home, prefix) or prefix == f"{home}/.local"
    if basename(dirname(program)) != "bin" or is_shared:
        return []
    return [join(prefix, part) for part in _PARTS_OF_A_PREFIX]


def _interpreter_words(program: str) -> list[str]:
    with open(program, "rb") as file:
        first_line = os.fsdecode(file.readline(300))
    if not first_line.startswith("#!"):
        return []
    return [word for word in first_line.removeprefix("#!").split() if "\0" not in word]


def toolchain_variables() -> dict[str, str]:
    """rustup's programs look for their toolchains below HOME, which is another folder inside."""
    rustup = os.path.realpath(os.environ.get("RUSTUP_HOME") or os.path.expanduser("~/.rustup"))
    return {"RUSTUP_HOME": rustup} if os.path.isdir(rustup) else {}


def toolchain_folders() -> list[str]:
    """rustup's toolchains, and the Pythons that uv has installed, to which virtualenvs link."""
    pythons = os.environ.get("UV_PYTHON_INSTALL_DIR") or join(
        xdg("DATA", ".local/share"), "uv/python"
    )
    folders = [*toolchain_variables().values(), pythons]
    return [folder for folder in folders if os.path.isdir(folder) and not _is_system(folder)]


def caches() -> list[Cache]:
    """The package caches that the user has."""
    home = os.path.expanduser("~")
    cache = xdg("CACHE", ".cache")
    data = xdg("DATA", ".local/share")
    possible = [
        _cache("UV_CACHE_DIR", f"{cache}/uv"),
        _cache("PIP_CACHE_DIR", f"{cache}/pip"),
        _cache("POETRY_CACHE_DIR", f"{cache}/pypoetry", only="artifacts"),
        _cache("npm_config_cache", f"{home}/.npm", only="_cacache"),
        _cache("PNPM_HOME", f"{data}/pnpm", only="store"),
        _cache("COREPACK_HOME", f"{cache}/node/corepack"),
        _cache("YARN_CACHE_FOLDER", f"{cache}/yarn"),
        _cache("BUN_INSTALL_CACHE_DIR", f"{home}/.bun/install/cache"),
        _cache("CARGO_HOME", f"{home}/.cargo", only="registry"),
        _cache("GOMODCACHE", f"{home}/go/pkg/mod"),
    ]
    return [each for each in possible if os.path.isdir(each.shared)]


def _cache(variable: str, default: str, *, only: str = ".") -> Cache:
    folder = os.path.realpath(os.environ.get(variable) or default)
    return Cache(variable, home=folder, shared=os.path.normpath(join(folder, only)))
