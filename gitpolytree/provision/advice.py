"""Things that will not work in a new member, and that only the user can decide about."""

import os
import re

from gitpolytree import files, text
from gitpolytree.config.settings import Config, expand_path
from gitpolytree.provision.installers import MANIFESTS
from gitpolytree.sets.model import Member, Record

_FILES_WITH_PATHS = (*MANIFESTS, "go.work", "requirements.txt", "pnpm-workspace.yaml")
_SIBLING_PATH = re.compile(r"(?<![\w./])\.\./(\w[\w.-]*)")


def remarks(record: Record, member: Member, config: Config) -> list[str]:
    found = []
    hooks = config.git.get("core.hookspath", "/")
    is_relative = not os.path.isabs(os.path.expanduser(hooks))
    if is_relative and not os.path.isdir(expand_path(hooks, member.path)):
        found.append(
            f"commit hooks will not run: core.hooksPath is '{hooks}', which this worktree lacks"
        )
    for name in _siblings_named(member):
        if not os.path.exists(record.paths.worktree(name)):
            fix = text.command("add", "--ref", name, "--set", record.name)
            found.append(f"it depends on ../{name}, which is not in the set: {fix}")
    return found


def _siblings_named(member: Member) -> list[str]:
    """The NAME of each ../NAME in the member's manifests."""
    names = []
    for manifest in sorted(_FILES_WITH_PATHS):
        path = os.path.join(member.path, manifest)
        if os.path.isfile(path):
            names += _SIBLING_PATH.findall(files.read_text(path))
    return list(dict.fromkeys(names))
