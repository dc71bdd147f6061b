"""Settings that hardly anyone has, and that change how we must call git.

Asking git about them in every clone would double the processes that `list` starts. So it is asked
once about the user's own config, and about a clone only if that clone could have one of them.
"""

import os
import re
from functools import cache

from gitpolytree import files, process
from gitpolytree.git import layout

_IN_A_CLONES_FILE = re.compile(rb"ignorestat|\[\s*(hook|include)", re.I)
_OUTSIDE_ANY_CLONE = r"^(core\.ignorestat|hook\..*|includeif\..*)$"


def hook_names(program: str, git_dir: str) -> list[str]:
    """Each `hook.NAME` of the config. Since git 2.54, these run whatever core.hooksPath says."""
    keys = _ask(program, git_dir, "--name-only", "--get-regexp", r"^hook\..*\.event$")
    return [key.removesuffix(".event") for key in keys]


def ignores_stat(program: str, git_dir: str) -> bool:
    return _ask(program, git_dir, "--type=bool", "--get", "core.ignoreStat") == ["true"]


def forget() -> None:
    """For a process that outlives changes to the config."""
    _config.cache_clear()


def _ask(program: str, git_dir: str, *query: str) -> list[str]:
    common_dir = layout.read_pointer(f"{git_dir}/commondir") or git_dir
    own_file = f"{git_dir}/config.worktree"
    texts = [files.read_bytes(path) or b"" for path in (f"{common_dir}/config", own_file)]
    outside = _config(program, os.devnull, "--name-only", "--get-regexp", _OUTSIDE_ANY_CLONE)
    if not outside and not any(_IN_A_CLONES_FILE.search(text) for text in texts):
        return []
    return _config(program, git_dir if os.path.exists(own_file) else common_dir, *query)


@cache
def _config(program: str, git_dir: str, *query: str) -> list[str]:
    argv = [program, f"--git-dir={git_dir}", "config", "-z", *query]
    return process.run(argv, cwd="/", env={"LC_ALL": "C"}).fields
