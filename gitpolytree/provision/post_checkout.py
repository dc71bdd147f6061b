"""The repo's post-checkout hook, which may need dependencies that a new worktree lacks."""

import os

from gitpolytree.config.settings import Config, expand_path
from gitpolytree.events import Events
from gitpolytree.git import checkout, layout
from gitpolytree.provision import reach
from gitpolytree.provision.commands import clean_environment
from gitpolytree.sets import setup_state
from gitpolytree.sets.model import Member, Record


def _hook_file(member: Member, config: Config) -> str:
    usual_folder = os.path.join(layout.common_dir(member.clone), "hooks")
    folder = expand_path(config.git.get("core.hookspath", usual_folder), member.clone)
    return os.path.join(folder, "post-checkout")


def _has_hooks_in_config(config: Config) -> bool:
    return any(key.startswith("hook.") for key in config.git)


def needs_the_set(record: Record, member: Member, config: Config) -> bool:
    """Whether the hook may use another member's files."""
    if _has_hooks_in_config(config):
        return True
    hook = _hook_file(member, config)
    return os.access(hook, os.X_OK) and reach.script_needs_the_set(record, member, hook)


def run(record: Record, member: Member, config: Config, events: Events, commit: str) -> None:
    hook = _hook_file(member, config)
    if _has_hooks_in_config(config) or os.access(hook, os.X_OK):
        with events.step(member.name, "post-checkout hook"):
            folder = os.path.dirname(hook)
            checkout.run_post_checkout(member.git, folder, commit, clean_environment(record))


def owe(record: Record, member: Member, commit: str) -> None:
    """Have it run again after the install."""
    paths = record.paths.member(member.name)
    setup_state.write_steps(paths, setup_state.read_steps(paths)._replace(post_checkout=commit))


def run_if_owed(record: Record, member: Member, config: Config, events: Events) -> bool:
    paths = record.paths.member(member.name)
    commit = setup_state.read_steps(paths).post_checkout
    if not commit:
        return False
    may_run = not record.was_sandboxed
    if may_run:
        run(record, member, config, events, commit)
    else:
        reason = "it would run what a sandbox has installed"
        events.note(f"{member.name}: not running the post-checkout hook again, because {reason}")
    setup_state.write_steps(paths, setup_state.read_steps(paths)._replace(post_checkout=None))
    return may_run
