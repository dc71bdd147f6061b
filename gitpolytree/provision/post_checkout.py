"""The repo's post-checkout hook, which may need dependencies that a new worktree lacks."""

import os
from collections.abc import Mapping

from gitpolytree import files
from gitpolytree.config.settings import Config, expand_path
from gitpolytree.events import Events
from gitpolytree.git import checkout, layout
from gitpolytree.provision import plain_shell, reach
from gitpolytree.provision.commands import clean_environment
from gitpolytree.sets import setup_state
from gitpolytree.sets.model import Member, Record


def _hook_file(member: Member, config: Config) -> str:
    usual_folder = os.path.join(layout.common_dir(member.clone), "hooks")
    folder = expand_path(config.git.get("core.hookspath", usual_folder), member.clone)
    return os.path.join(folder, "post-checkout")


def _has_hooks_in_config(config: Config) -> bool:
    return any(key.startswith("hook.") for key in config.git)


def _code(member: Member, config: Config) -> str:
    """The text of the hook. Husky's is a stub, which runs the script of that name above it."""
    hook = _hook_file(member, config)
    if not os.access(hook, os.X_OK | os.R_OK):
        return ""
    if hook.endswith("/.husky/_/post-checkout"):
        hook = hook.removesuffix("_/post-checkout") + "post-checkout"
    return files.read_plain_file(hook)


def names_the_set(record: Record, member: Member, config: Config) -> bool:
    """Whether the hook has a path that may lead to another member, where it could write."""
    code = _code(member, config)
    return bool(code) and plain_shell.names_the_set(code, reach.siblings_of(record, member))


def stays_in_its_member(record: Record, member: Member, config: Config) -> bool:
    """Whether the hook is sure to use no other member's files."""
    if _has_hooks_in_config(config):
        return False
    code = _code(member, config)
    if not code:
        return True
    siblings = reach.siblings_of(record, member)
    is_readable = plain_shell.is_shell_script(code)
    return is_readable and plain_shell.stays_in_its_folder(code, member.path, siblings)


def run(
    record: Record,
    member: Member,
    config: Config,
    events: Events,
    commit: str,
    variables: Mapping[str, str] | None = None,
) -> None:
    hook = _hook_file(member, config)
    if _has_hooks_in_config(config) or os.access(hook, os.X_OK):
        env = {**clean_environment(record), **(variables or {})}
        is_relative = not config.git.get("core.hookspath", "/").startswith(("/", "~"))
        with events.step(member.name, "post-checkout hook"):
            checkout.run_post_checkout(
                member.git, os.path.dirname(hook), commit, env, is_elsewhere=is_relative
            )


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
