"""The commands of `run` and `dev`: in a member, with its own tools, and inside its sandbox."""

import os
from collections.abc import Mapping, Sequence

from gitpolytree.config.keys import Sandbox
from gitpolytree.launch import sandbox_choice
from gitpolytree.process import Launch
from gitpolytree.provision.commands import member_environment, member_variables
from gitpolytree.sets import setup_state
from gitpolytree.sets.context import Context
from gitpolytree.sets.model import Member, Origin, Record

_TOOL_FOLDERS = (".venv/bin", "node_modules/.bin")
_WITH_TOOLS = 'PATH="$1:$PATH"; shift; exec "$@"'


def is_sandboxed(ctx: Context, record: Record) -> bool:
    return sandbox_choice.kind_for(ctx, record) is not Sandbox.NONE


def launch_in(
    ctx: Context, record: Record, member: Member, argv: Sequence[str], env: Mapping[str, str]
) -> Launch:
    """It is still to be wrapped by the set's sandbox session."""
    variables = {**member_variables(record, member, ctx.config_of(member)), **env}
    if is_sandboxed(ctx, record):
        # Only a shell that is inside knows the sandbox's own PATH.
        if tools := _tool_folders(member):
            argv = ["sh", "-c", _WITH_TOOLS, "sh", os.pathsep.join(tools), *argv]
    else:
        variables["PATH"] = search_path(record, member)
    return Launch(list(argv), variables, member.path)


def search_path(record: Record, member: Member) -> str:
    """The PATH of a command that runs in the member, outside any sandbox."""
    usual = member_environment(record).get("PATH") or os.pathsep.join(os.get_exec_path())
    tools = _tool_folders(member) if _may_give_programs(record, member) else []
    return os.pathsep.join([*tools, usual])


def _tool_folders(member: Member) -> list[str]:
    if os.pathsep in member.path:  # PATH has no way to quote it
        return []
    return [os.path.join(member.path, folder) for folder in _TOOL_FOLDERS]


def _may_give_programs(record: Record, member: Member) -> bool:
    """Someone else's branch could hold a node_modules/.bin/git, which `run git` would start."""
    if member.untrusted:
        return False
    was_set_up = setup_state.read_steps(record.paths.member(member.name)).files_done
    return member.origin is Origin.OWN or was_set_up
