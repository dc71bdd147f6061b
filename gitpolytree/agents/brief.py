"""The brief: what an agent is told about its set."""

import os
from collections.abc import Mapping

from gitpolytree.agents.instructions import Instructions
from gitpolytree.git import head, refs
from gitpolytree.sets.generated import BRIEF_MARK
from gitpolytree.sets.model import Health, Member, Record

_INTRODUCTION = "It spans these repos. Each is a git worktree of its own, with its own commits."
_STOPPED_SYNC = (
    "A `git poly sync` is unfinished: resolve, `git add`, then `git poly sync --continue`."
)
_COMMANDS = """\
- `git poly status`: every repo at a glance, with the next step
- `git poly diff [--stat]`: the whole feature as one patch
- `git poly run -- CMD`: run a command in each writable repo
- `git poly commit -A -m MESSAGE`: commit in each repo that has changes
- `git poly sync`: rebase on the bases; after resolving a conflict, `git poly sync --continue`
- `git poly undo`: take every repo back to the last checkpoint, such as before a sync or this launch
- `git poly add REPO [--ref]`: bring in another repo

Push (`git poly push [--pr]`) only when asked. Leave it to the user to remove the set,
to use `--trust` or `--force`, and to make a reference writable."""
_IN_A_SANDBOX = """\
You are in a sandbox. Use plain git and stay on the set's branch: its commits go back to the
user's clone. `git poly` and pushing are not available here, and submodules are read-only."""


def compose(record: Record, instructions: Mapping[str, Instructions], *, sandboxed: bool) -> str:
    """`instructions` are by member name."""
    paragraphs = [
        f"{BRIEF_MARK}\n# The feature `{record.name}`",
        _INTRODUCTION,
        "\n".join(_describe(member) for member in record.members),
    ]
    if record.issue:
        paragraphs.append(f"It is for the issue {record.issue}.")
    if os.path.exists(record.paths.stopped_sync):
        paragraphs.append(_STOPPED_SYNC)

    paragraphs.append("## Working across the repos")
    paragraphs.append(_IN_A_SANDBOX if sandboxed else _COMMANDS)
    for name, found in instructions.items():
        for file, content in found.quoted.items():
            paragraphs.append(f"## Instructions for work in {name}, from its {file}")
            paragraphs.append(content)
    return "\n\n".join(paragraphs) + "\n"


def _describe(member: Member) -> str:
    if member.health() is not Health.OK:
        return f"- **{member.name}**: not available, because its worktree is missing or broken"

    base = f" (from {refs.short(member.base)})" if member.base else ""
    if member.reference:
        facts = [f"READ-ONLY reference{base}: read it, never change it"]
    else:
        branch = head.current_branch(member.path)
        position = f"on branch `{branch}`" if branch else "detached"
        facts = ["writable", position + base]
        if member.port:
            facts.append(f"use port {member.port} for its server")
    if operation := head.operation_in(member.path):
        facts.append(f"AN UNFINISHED {operation.upper()} is in progress")
    return f"- **{member.name}** at `{member.path}`: {', '.join(facts)}"
