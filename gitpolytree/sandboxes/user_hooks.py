"""The user's git hooks, made to run in a sandbox's private git dir."""

import os
import shlex
from os.path import join
from typing import NamedTuple

from gitpolytree import files
from gitpolytree.git import config as git_config
from gitpolytree.git import hooks, index, layout
from gitpolytree.sandboxes import confined, private_git
from gitpolytree.sets.model import Member

# Those of committing, merging, rebasing and pushing.
EVENTS = (
    "pre-commit",
    "prepare-commit-msg",
    "commit-msg",
    "post-commit",
    "pre-merge-commit",
    "post-merge",
    "pre-rebase",
    "post-rewrite",
    "post-checkout",
    "pre-push",
)
EVENTS_WITH_INPUT = ("post-rewrite", "pre-push")

_SETTINGS_FILE = "users-hooks"


class UserHooks(NamedTuple):
    folder: str  # where git outside looks for hook files
    source: str  # where they are taken from
    is_usual: bool  # the folder is the clone's .git/hooks
    is_generated: bool  # it is in the worktree and not tracked, as husky's is
    commands: dict[str, list[str]]  # the hooks that are in the config, by event

    def file(self, event: str) -> str | None:
        path = join(self.source, event)
        return path if os.path.isfile(path) and os.access(path, os.X_OK) else None

    def has(self, event: str) -> bool:
        return bool(self.file(event) or event in self.commands)


def find(member: Member) -> UserHooks:
    folder = source = hooks.folder(member.path)
    usual = join(layout.common_dir(member.path), "hooks")
    is_usual = os.path.realpath(folder) == os.path.realpath(usual)

    is_generated = False
    if files.is_within(folder, member.path) and folder != member.path:
        relative = os.path.relpath(folder, member.path)
        is_generated = not index.is_tracked(member.git, relative)
        if is_generated and not files.names_in(folder):
            source = join(member.clone, relative)
    return UserHooks(folder, source, is_usual, is_generated, hooks.from_config(member.path))


def copy_files(found: UserHooks, root: str, folder: str) -> None:
    """Into a folder below `root`, where an installer of hooks can write as it does outside."""
    for name, entry in files.walk(found.source):
        if entry.is_file() and not name.endswith(".sample"):
            target = join(folder, name)
            confined.clear_way(root, target)
            content = files.read_bytes(entry.path) or b""
            confined.write(root, target, content, executable=os.access(entry.path, os.X_OK))


def install(found: UserHooks, private: str) -> None:
    """Make git in the private git dir run the hooks."""
    folder = found.folder
    if found.is_usual:
        folder = join(private, "hooks")
        copy_files(found, private, "hooks")

    # The git inside may be too old for hooks in the config, so a script for each event runs them.
    hooks_path = None if found.is_usual else folder
    for event in EVENTS:
        script = _script(event, found.commands.get(event, []), join(folder, event))
        confined.write(private, f"all-hooks/{event}", script, executable=True)
    if found.commands:
        hooks_path = join(private, "all-hooks")

    settings = f"[core]\n\thooksPath = {git_config.quoted(hooks_path)}\n" if hooks_path else ""
    private_git.include_settings(private, _SETTINGS_FILE, settings)


def runner(private: str, event: str) -> str:
    """The script that runs every hook of one event, once they are installed."""
    return join(private, "all-hooks", event)


def _script(event: str, commands: list[str], file: str) -> str:
    """As git does, it runs those from the config first, and goes on after a failure."""
    lines = ["#!/bin/sh", "code=0"]
    feed = ""
    if event in EVENTS_WITH_INPUT:
        lines.append("input=$(cat; echo .)")
        feed = 'printf %s "${input%.}" | '
    for command in commands:
        with_arguments = shlex.quote(f'{_with_real_home(command)} "$@"')
        lines.append(f'{feed}sh -c {with_arguments} {event} "$@" || code=$?')
    quoted = shlex.quote(file)
    lines += [f'[ ! -x {quoted} ] || {feed}{quoted} "$@" || code=$?', "exit $code"]
    return "\n".join(lines) + "\n"


def _with_real_home(command: str) -> str:
    if command.startswith("~/"):
        return shlex.quote(os.path.expanduser("~")) + command.removeprefix("~")
    return command


def readable_paths(found: UserHooks, member: Member) -> list[str]:
    """The hook files that are read where they are, and the scripts that the config names."""
    paths = []
    is_elsewhere = not (found.is_usual or files.is_within(found.folder, member.path))
    if is_elsewhere and os.path.isdir(found.folder):
        paths.append(found.folder)
        for event in EVENTS:
            if (file := found.file(event)) and os.path.islink(file):
                paths.append(os.path.realpath(file))
    for commands in found.commands.values():
        for command in commands:
            program = os.path.expanduser(command.partition(" ")[0])
            if os.path.isabs(program) and os.path.isfile(program) and not _is_system(program):
                paths.append(program)
    return paths


def _is_system(path: str) -> bool:
    return path.startswith(("/usr/", "/bin/"))
