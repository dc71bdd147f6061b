"""Which of the user's hooks git would run."""

import os

from gitpolytree.git import command
from gitpolytree.git.handle import Git


def allowed_if_outside(git: Git) -> Git:
    """For a worktree that we do not trust: let hooks run after all, unless they live in it."""
    if git.hooks:
        return git
    folder = command.ask(Git(git.folder), "config", "--type=path", "core.hooksPath")
    if folder and not os.path.isabs(folder.text):
        return git
    return git._replace(hooks=True).with_settings("core.fsmonitor=false")


def may_run(git: Git, name: str) -> bool:
    """Whether there is such a hook, as a file or, since git 2.54, in the config."""
    if not git.hooks:
        return False
    file = command.read(git, "rev-parse", "--git-path", f"hooks/{name}").text
    if os.access(os.path.join(git.folder, file), os.X_OK):
        return True
    return command.ask(git, "config", "--get-regexp", r"^hook\..*\.event$", name) is not None
