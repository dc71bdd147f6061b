"""Git for commit, push and sync, which runs the user's hooks where the set's code may run."""

from __future__ import annotations

import os
import re
import shlex
from collections.abc import Iterator
from contextlib import contextmanager

from gitpolytree import files, process
from gitpolytree.config.keys import Sandbox
from gitpolytree.git import hooks
from gitpolytree.git.handle import Git
from gitpolytree.launch import sandbox_choice
from gitpolytree.sandboxes import user_hooks
from gitpolytree.sets.context import Context
from gitpolytree.sets.model import Member, Record

# What `git lfs install` writes. It runs nothing of the project's, and needs the user's login.
_LFS_HOOK = re.compile(
    r"#!/bin/sh\ncommand -v git-lfs >/dev/null 2>&1 \|\| \{ (echo|printf) >&2 [^\n]*; exit 2; \}\n"
    r'git lfs [a-z-]+ "\$@"\n?'
)


@contextmanager
def git_running_hooks(ctx: Context, record: Record, member: Member) -> Iterator[Git]:
    """In a sandboxed set, git is given hooks that each run the real ones in the sandbox."""
    kind = sandbox_choice.kind_for(ctx, record)
    if kind is Sandbox.NONE:
        # A set that has left its sandbox is the user's own again.
        is_stranger = member.untrusted and ctx.trust().is_stranger(member)
        yield hooks.allowed_if_outside(member.git) if is_stranger else Git(member.path)
        return

    found = user_hooks.find(member)
    relay = [*process.PYTHON_MODULE, "gitpolytree.launch.sandbox_hook_relay"]
    relay += [ctx.cwd, record.name, member.name, kind]
    # Not in the system's temporary folder, where programs often may not run.
    folder = os.path.join(record.paths.member(member.name).state, f"hooks-{os.urandom(6).hex()}")
    ctx.store.ensure(ctx.store.paths.private)
    try:
        for event in user_hooks.EVENTS:
            if found.has(event):
                script = _script(found, event, relay)
                files.write(os.path.join(folder, event), script, mode=0o700)
        yield hooks.only_from(member.git, folder)
    finally:
        files.remove_tree(folder)


def _script(found: user_hooks.UserHooks, event: str, relay: list[str]) -> str:
    if event not in found.commands and _is_from_lfs(found, event):
        return f'#!/bin/sh\nexec git lfs {event} "$@"\n'
    # The relay must see the user's own settings, and not those that led git to this script.
    settings = shlex.quote(os.environ.get("GIT_CONFIG_PARAMETERS", ""))
    command = shlex.join([*relay, event])
    return f'#!/bin/sh\nGIT_CONFIG_PARAMETERS={settings} exec {command} "$@"\n'


def _is_from_lfs(found: user_hooks.UserHooks, event: str) -> bool:
    return bool(_LFS_HOOK.fullmatch(files.read_text(found.file(event) or "")))
