"""Things that will not work in a new member, and that only the user can decide about."""

import os
import re
from collections.abc import Iterator

from gitpolytree import files, text
from gitpolytree.config.settings import Config
from gitpolytree.model import Member, Record
from gitpolytree.provision.installers import MANIFESTS

_SIBLING_PATH = re.compile(r"""(?<![\w./])\.\./([\w][\w.-]*)""")


def advice(record: Record, member: Member, config: Config) -> Iterator[str]:
    hooks = config.git.get("core.hookspath", "/")
    if not os.path.isabs(os.path.expanduser(hooks)) and not os.path.isdir(
        os.path.join(member.path, hooks)
    ):
        yield f"commit hooks will not run: core.hooksPath is '{hooks}', which this worktree lacks"
    present = set(files.names_in(member.path)) & {
        *MANIFESTS,
        "go.work",
        "requirements.txt",
        "pnpm-workspace.yaml",
    }
    paths = filter(os.path.isfile, (os.path.join(member.path, name) for name in sorted(present)))
    for name in dict.fromkeys(
        n for path in paths for n in _SIBLING_PATH.findall(files.read_text(path))
    ):
        if not os.path.exists(os.path.join(record.path, name)):
            fix = text.command("add", "--ref", name, "--set", record.name)
            yield f"it depends on ../{name}, which is not in the set: {fix}"
