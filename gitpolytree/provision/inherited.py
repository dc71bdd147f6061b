"""Taking out of the environment what the user's shell had loaded for another checkout."""

import base64
import json
import os
import sys
import zlib
from collections.abc import Callable, Sequence

from gitpolytree import files
from gitpolytree.process import Env

Variables = dict[str, str]

_VIRTUALENV = ("VIRTUAL_ENV", "VIRTUAL_ENV_PROMPT", "UV_PROJECT_ENVIRONMENT", "POETRY_ACTIVE")
_CONDA = ("CONDA_PREFIX", "CONDA_DEFAULT_ENV", "CONDA_PROMPT_MODIFIER", "CONDA_SHLVL")
_DIRENV = ("DIRENV_DIFF", "DIRENV_DIR", "DIRENV_FILE", "DIRENV_WATCHES")
_IMPORT_PATHS = ("PYTHONPATH", "NODE_PATH")


def undone(clones: Sequence[str], set_folder: str) -> Env:
    """The changes that leave direnv, conda, a virtualenv, and the clones' own code."""
    variables = dict(os.environ)
    _leave_direnv(variables, set_folder)
    _leave_conda(variables)
    _leave_virtualenv(variables)
    _leave_clones(variables, clones, set_folder)

    # If we are installed in what was left, that goes last, so that `git poly` is still found.
    our_folder = os.path.dirname(sys.executable)
    path = variables.get("PATH", "").split(os.pathsep)
    if our_folder in os.get_exec_path() and our_folder not in path:
        variables["PATH"] = os.pathsep.join([*filter(None, path), our_folder])

    names = {*os.environ, *variables}
    return {
        name: variables.get(name) for name in names if variables.get(name) != os.environ.get(name)
    }


def _drop_entries(variables: Variables, name: str, is_unwanted: Callable[[str], bool]) -> None:
    """For a list of folders, such as PATH."""
    if name not in variables:
        return
    kept = [entry for entry in variables[name].split(os.pathsep) if not is_unwanted(entry)]
    if kept:
        variables[name] = os.pathsep.join(kept)
    else:
        del variables[name]


def _leave_direnv(variables: Variables, set_folder: str) -> None:
    """As direnv would on the way to the set. An .envrc above the set holds for it too."""
    loaded_in = variables.get("DIRENV_DIR", "").removeprefix("-")
    if not loaded_in or files.stays_within(set_folder, loaded_in):
        return
    before, after = _direnv_changes(variables.get("DIRENV_DIFF", ""))
    for name in {*before, *after}:
        if variables.get(name) != after.get(name):
            # It has changed again since. Git itself adds a folder to PATH.
            added = set(after.get(name, "").split(os.pathsep))
            added -= set(before.get(name, "").split(os.pathsep))
            if name.endswith("PATH"):
                _drop_entries(variables, name, added.__contains__)
        elif name in before:
            variables[name] = before[name]
        else:
            del variables[name]
    for name in _DIRENV:
        variables.pop(name, None)


def _direnv_changes(encoded: str) -> tuple[Variables, Variables]:
    """The previous and the new values, which direnv keeps as compressed JSON."""
    try:
        changes = json.loads(zlib.decompress(base64.urlsafe_b64decode(encoded)))
        return dict(changes["p"]), dict(changes["n"])
    except (ValueError, TypeError, KeyError, zlib.error):
        return {}, {}


def _leave_conda(variables: Variables) -> None:
    """The base environment belongs to no project, so its programs stay on PATH."""
    prefix = variables.get("CONDA_PREFIX")
    if not prefix:
        return
    is_base = variables.get("CONDA_DEFAULT_ENV") == "base"
    for name in list(variables):
        if name in _CONDA or name.startswith(("CONDA_PREFIX_", "CONDA_STACKED_")):
            del variables[name]
        elif not is_base and not name.endswith(("PWD", "HOME", "_EXE")):
            # Its packages set variables such as CC and GDAL_DATA when it is activated.
            _drop_entries(variables, name, lambda entry: files.is_within(entry, prefix))


def _leave_virtualenv(variables: Variables) -> None:
    if active := variables.get("VIRTUAL_ENV"):
        its_bin = os.path.normpath(os.path.join(active, "bin"))
        _drop_entries(variables, "PATH", lambda entry: os.path.normpath(entry) == its_bin)
    for name in _VIRTUALENV:
        variables.pop(name, None)


def _leave_clones(variables: Variables, clones: Sequence[str], set_folder: str) -> None:
    """A clone's own scripts stay on PATH, as it may be where the user keeps their tools."""

    def is_in_a_clone(entry: str) -> bool:
        if not os.path.isabs(entry) or files.stays_within(entry, set_folder):
            return False
        return any(files.stays_within(entry, clone) for clone in clones)

    def is_a_clones_dependency(entry: str) -> bool:
        return entry.rstrip("/").endswith(("node_modules/.bin", "venv/bin")) and is_in_a_clone(
            entry
        )

    for name in _IMPORT_PATHS:
        _drop_entries(variables, name, is_in_a_clone)
    _drop_entries(variables, "PATH", is_a_clones_dependency)
