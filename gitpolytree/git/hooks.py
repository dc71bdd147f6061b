"""Which of the user's hooks git would run."""

import os

from gitpolytree.git import command, version
from gitpolytree.git.handle import Git

_FIRST_WITH_CONFIG_HOOKS = (2, 54)
_OFF = ("false", "no", "off", "0", "")


def allowed_if_outside(git: Git) -> Git:
    """For a worktree that we do not trust: let hooks run after all, unless they live in it."""
    if git.hooks:
        return git
    setting = command.ask(Git(git.folder), "config", "--type=path", "core.hooksPath")
    if setting and not os.path.isabs(setting.text):
        return git
    return git._replace(hooks=True).with_settings("core.fsmonitor=false")


def only_from(git: Git, hooks_folder: str) -> Git:
    """Git that runs the hooks in this folder, and none of the user's."""
    names = {
        key.removesuffix(".event") for key, _ in _settings(git.folder) if key.endswith(".event")
    }
    off = [f"{name}.enabled=false" for name in sorted(names)]
    own = [f"core.hooksPath={hooks_folder}", "core.fsmonitor=false"]
    return git._replace(hooks=True).with_settings(*own, *off)


def folder(worktree: str) -> str:
    """Where git looks for hook files."""
    path = command.read(Git(worktree), "rev-parse", "--git-path", "hooks").text
    return os.path.normpath(os.path.join(worktree, path))


def from_config(worktree: str) -> dict[str, list[str]]:
    """The commands of the hooks that are in the config, by event, if this git runs such hooks."""
    settings = _settings(worktree)
    if not settings or not _runs_config_hooks():
        return {}

    events: dict[str, list[str]] = {}  # by `hook.NAME`
    for key, value in settings:
        if key.endswith(".event"):
            name = key.removesuffix(".event")
            events[name] = [*events.get(name, []), value] if value else []

    last = dict(settings)
    commands: dict[str, list[str]] = {}
    for name, own_events in events.items():
        for event in dict.fromkeys(own_events):
            switches = [last.get(f"{each}.enabled", "true") for each in (name, f"hook.{event}")]
            is_on = not any(switch.lower() in _OFF for switch in switches)
            if is_on and last.get(f"{name}.command"):
                commands.setdefault(event, []).append(last[f"{name}.command"])
    return commands


def _settings(worktree: str) -> list[tuple[str, str]]:
    found = command.ask(Git(worktree), "config", "-z", "--get-regexp", r"^hook\.")
    settings = []
    for field in found.fields if found else []:
        key, has_value, value = field.partition("\n")
        settings.append((key, value if has_value else "true"))
    return settings


def _runs_config_hooks() -> bool:
    numbers = tuple(int(part) for part in version.require_supported().split("."))
    return numbers >= _FIRST_WITH_CONFIG_HOOKS


def may_run(git: Git, name: str) -> bool:
    """Whether there is such a hook, as a file or, since git 2.54, in the config."""
    if not git.hooks:
        return False
    file = command.read(git, "rev-parse", "--git-path", f"hooks/{name}").text
    if os.access(os.path.join(git.folder, file), os.X_OK):
        return True
    return command.ask(git, "config", "--get-regexp", r"^hook\..*\.event$", name) is not None
