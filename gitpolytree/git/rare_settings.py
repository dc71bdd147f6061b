"""Settings that hardly anyone has, and that change how we must call git.

Asking git about them in every clone would double the processes that `list` starts. So it is asked
about a clone only if that clone, or the user's own config, could have one of them.
"""

import os
import re
import threading
from collections.abc import Iterable
from functools import cache

from gitpolytree import files, process
from gitpolytree.git import layout

_IN_A_CLONES_FILE = re.compile(rb"ignorestat|\[\s*(hook|include)", re.I)
_OUTSIDE_ANY_CLONE = r"^(core\.ignorestat|hook\..*|includeif\..*)$"

_user_has_none = threading.Event()


def hook_names(program: str, git_dir: str) -> list[str]:
    """Each `hook.NAME` of the config. Since git 2.54, these run whatever core.hooksPath says."""
    keys = _ask(program, git_dir, "--name-only", "--get-regexp", r"^hook\..*\.event$")
    return [key.removesuffix(".event") for key in keys]


def ignores_stat(program: str, git_dir: str) -> bool:
    return _ask(program, git_dir, "--type=bool", "--get", "core.ignoreStat") == ["true"]


def forget() -> None:
    """For a process that outlives changes to the config."""
    _user_has_none.clear()
    _config.cache_clear()


def learn_from(keys: Iterable[str]) -> None:
    """Given every key that is in force somewhere, which saves asking about the user's own."""
    if not any(re.match(_OUTSIDE_ANY_CLONE, key) for key in keys):
        _user_has_none.set()


def _ask(program: str, git_dir: str, *query: str) -> list[str]:
    common_dir = layout.read_pointer(f"{git_dir}/commondir") or git_dir
    own_file = f"{git_dir}/config.worktree"
    texts = [files.read_bytes(path) or b"" for path in (f"{common_dir}/config", own_file)]
    if not _user_has_any(program) and not any(_IN_A_CLONES_FILE.search(text) for text in texts):
        return []
    return _config(program, git_dir if os.path.exists(own_file) else common_dir, *query)


def _user_has_any(program: str) -> bool:
    if _user_has_none.is_set():
        return False
    return bool(_config(program, os.devnull, "--name-only", "--get-regexp", _OUTSIDE_ANY_CLONE))


@cache
def _config(program: str, git_dir: str, *query: str) -> list[str]:
    argv = [program, f"--git-dir={git_dir}", "config", "-z", *query]
    return process.run(argv, cwd="/", env={"LC_ALL": "C"}).fields
