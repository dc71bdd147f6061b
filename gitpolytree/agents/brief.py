"""The brief: what an agent is told about its set."""

import os
from collections.abc import Mapping

from gitpolytree import text
from gitpolytree.agents.base import Agent
from gitpolytree.agents.instructions import Instructions
from gitpolytree.git import head, refs
from gitpolytree.sets import wires
from gitpolytree.sets.generated import BRIEF_MARK
from gitpolytree.sets.model import Health, Member, Record

_INTRODUCTION = "It spans these repos. Each is a git worktree of its own, with its own commits."
_STOPPED_SYNC = (
    "A `git poly sync` is unfinished: resolve, `git add`, then `git poly sync --continue`."
)
_LOOKING = """\
- `git poly status`: every repo at a glance, with the next step
- `git poly diff [--stat]`: the whole feature as one patch
- `git poly run -- CMD`: run a command in each writable repo"""
_CHANGING = """\
- `git poly commit -A -m MESSAGE`: commit in each repo that has changes
- `git poly sync`: rebase on the bases; after resolving a conflict, `git poly sync --continue`
- `git poly undo`: take every repo back to the last checkpoint that differs from now
- `git poly add REPO [--ref]`: bring in another repo
- `git poly dev --detach`: start the servers, on this set's ports
- `git poly run -r REPO -- docker compose ...`: use Docker Compose, apart from other sets
- `git poly push [--pr]`: only when asked"""
_CHANGING_TOOLS = """\
Your shell may not write to git's own folders, so git cannot commit there. Use the tools of the
MCP server `poly` for these:

- `commit`: commit in each repo that has changes
- `sync`: rebase on the bases; after resolving a conflict, continue with it
- `undo`: take every repo back to the last checkpoint that differs from now
- `add`: bring in another repo
- `push`: only when asked

To start the servers, ask for approval to run `git poly dev --detach` outside your sandbox."""
_WITH_APPROVAL = """\
These reach beyond the worktrees, so ask for approval to run them outside your sandbox:"""
_ALSO_AS_TOOLS = "The MCP server `poly` offers most of these as tools too."
_FOR_THE_USER = """\
Leave it to the user to remove the set, to use `--trust` or `--force`, and to make a reference
writable."""
_IN_A_SANDBOX = """\
You are in a sandbox. Use plain git and stay on the set's branch: its commits go back to the
user's clone. `git poly` and pushing are not available here, and submodules are read-only.
There is nothing to fetch: each base, such as `origin/main`, follows the user's clone. Servers on
the ports above can be reached from outside."""

# In characters. An agent sends the brief with every request, and Claude Code warns at 40,000.
LONGEST = 30_000
_MOST_TEAMMATES = 20


def commands_for(agent: Agent, *, sandboxed: bool, has_tools: bool) -> str:
    """What the agent can do across the repos, in the ways that work under its own defaults."""
    if sandboxed:
        return _IN_A_SANDBOX
    if agent.confines_its_shell and has_tools:
        paragraphs = [_LOOKING, _CHANGING_TOOLS]
    elif agent.confines_its_shell:
        paragraphs = [_LOOKING, _WITH_APPROVAL, _CHANGING]
    elif has_tools:
        paragraphs = [f"{_LOOKING}\n{_CHANGING}", _ALSO_AS_TOOLS]
    else:
        paragraphs = [f"{_LOOKING}\n{_CHANGING}"]
    return "\n\n".join([*paragraphs, _FOR_THE_USER])


def compose(
    record: Record,
    instructions: Mapping[str, Instructions],
    teammates: list[Record],
    commands: str,
    *,
    sandboxed: bool,
) -> str:
    """`instructions` are by member name, and `commands` come from `commands_for`."""
    paragraphs = [
        f"{BRIEF_MARK}\n# The feature `{record.name}`",
        _INTRODUCTION,
        "\n".join(_describe(member, sandboxed=sandboxed) for member in record.members),
    ]
    if wiring := _about_wires(record):
        paragraphs.append("\n".join(wiring))
    if record.issue:
        paragraphs.append(f"It is for the issue {record.issue}.")
    if os.path.exists(record.paths.stopped_sync):
        paragraphs.append(_STOPPED_SYNC)
    if teammates:
        paragraphs.append(_about_team(record, teammates))
    paragraphs += ["## Working across the repos", commands]

    own_part = "\n\n".join(paragraphs)
    quotes = _quotes(record, instructions, room=LONGEST - len(own_part) - 1)
    return own_part + quotes + "\n"


def _about_wires(record: Record) -> list[str]:
    """Whether an edit in one repo is seen when another one runs."""
    lines = []
    for member in record.writable:
        found = wires.read(record, member)
        if found.uses:
            used = (other.path for other in record.members if other.name in found.uses)
            libraries = text.listing((os.path.relpath(path, member.path) for path in used), 20)
            lines.append(f"- {member.name} uses {libraries}, not a published version")
        lines += [f"- {problem}" for problem in found.problems]
        lines += [f"- {sentence}" for sentence in wires.outdated_builds(record, member)]
    return lines


def _about_team(record: Record, teammates: list[Record]) -> str:
    lines = [f"Other agents of the team `{record.team}` work on these sets. Leave those to them."]
    for other in teammates[:_MOST_TEAMMATES]:
        repos = text.listing(member.name for member in other.writable)
        lines.append(f"- `{other.name}`, on branch `{other.branch}` in {repos}")
    if len(teammates) > _MOST_TEAMMATES:
        lines.append(f"- and {len(teammates) - _MOST_TEAMMATES} more")
    return "\n".join(lines)


def _quotes(record: Record, instructions: Mapping[str, Instructions], *, room: int) -> str:
    """The repos' instruction files. Short ones stay whole, and long ones share what is left."""
    whole = {}
    for member in record.members:
        if member.name not in instructions:
            continue
        for file, content in instructions[member.name].quoted.items():
            heading = f"\n\n## Instructions for work in {member.name}, from its {file}\n\n"
            whole[os.path.join(member.path, file)] = (heading, content)

    fitted: dict[str, str] = {}
    for path in sorted(whole, key=lambda path: len(whole[path][1])):
        heading, content = whole[path]
        share = room // (len(whole) - len(fitted)) - len(heading)
        if len(content) > share:
            pointer = f"\n\n(This is cut short. Read all of `{path}` before you work there.)"
            content = content[: max(share - len(pointer), 0)] + pointer
        fitted[path] = heading + content
        room -= len(fitted[path])
    return "".join(fitted[path] for path in whole)


def _describe(member: Member, *, sandboxed: bool) -> str:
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
        advice = " outside your sandbox: edit the files, and do not commit" if sandboxed else ""
        facts.append(f"AN UNFINISHED {operation.upper()} is in progress{advice}")
    return f"- **{member.name}** at `{member.path}`: {', '.join(facts)}"
