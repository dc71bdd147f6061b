"""A sandbox's own HOME, which holds copies of the user's logins and settings."""

import os
from collections.abc import Mapping

from gitpolytree import files, hashing, locks
from gitpolytree.config.settings import Config
from gitpolytree.git import config as git_config
from gitpolytree.sandboxes import agent_settings, confined
from gitpolytree.sandboxes.agent_settings import Copy
from gitpolytree.sets import stored
from gitpolytree.sets.paths import SetPaths
from gitpolytree.sets.sandbox_state import SandboxPaths


def prepare(paths: SetPaths, config: Config) -> None:
    os.makedirs(paths.sandbox_home, 0o700, exist_ok=True)
    lines = ["[user]"]
    for name in ("name", "email"):
        if value := config.git.get(f"user.{name}"):
            lines.append(f"\t{name} = {git_config.quoted(value)}")
    confined.write(paths.sandbox_home, ".config/git/config", "\n".join(lines) + "\n")


def refresh(paths: SetPaths, owner: str, copies: Mapping[str, Copy]) -> None:
    """Put these files in the home, and delete those that `owner` had there and has no longer."""
    home = paths.sandbox_home
    with locks.hold(paths.sandbox):
        noted = _copied(paths)
        before = {
            key.partition(":")[2]: noted.pop(key)
            for key in list(noted)
            if key.startswith(f"{owner}:")
        }
        for name in before.keys() - copies.keys():
            confined.remove(home, name)

        for name, copy in copies.items():
            digest = noted[f"{owner}:{name}"] = hashing.digest(copy.content)
            inside = confined.read(home, name)
            may_be_renewed = copy.is_login and inside and before.get(name) == digest
            if inside != copy.content and not may_be_renewed:
                confined.clear_way(home, name)
                confined.write(home, name, copy.content, executable=copy.executable)
        stored.write(SandboxPaths(paths).copies, {"digests": noted}, durable=False)


def _copied(paths: SetPaths) -> dict[str, str]:
    """The digest of each copy when it was made, under the key OWNER:NAME."""
    return stored.read_cache(
        SandboxPaths(paths).copies, lambda fields: fields.dict_of("digests", str)
    )


def forget_logins(paths: SetPaths) -> None:
    """Delete every login and every copied setting, which may hold a token. Conversations stay."""
    names = [key.partition(":")[2] for key in _copied(paths)]
    for settings in agent_settings.BY_AGENT.values():
        names += settings.secrets
    for name in names:
        confined.remove(paths.sandbox_home, name)
    files.discard(SandboxPaths(paths).copies)
    files.remove_tree(SandboxPaths(paths).system_files)
