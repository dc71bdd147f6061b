"""The brief: what an agent is told about its set."""

import os
from collections.abc import Mapping

from gitpolytree import files
from gitpolytree.git import layout, refs
from gitpolytree.model import Member, Record

MARK = "<!-- Written by git poly at each launch; changes here are overwritten. -->"
INSTRUCTION_FILES = ("AGENTS.md", "CLAUDE.md")
_LONGEST_FILE = 1 << 20

_COMMANDS = """\
- `git poly status`: every repo at a glance, with the next step
- `git poly diff [--stat]`: the whole feature as one patch
- `git poly run -- CMD`: run a command in each writable repo
- `git poly commit -A -m MESSAGE`: commit in each repo that has changes
- `git poly sync`: rebase on the bases; after resolving a conflict, `git poly sync --continue`
- `git poly add REPO [--ref]`: bring in another repo

Push (`git poly push [--pr]`) only when asked. Leave it to the user to remove the set,
to use `--trust` or `--force`, and to make a reference writable."""
_IN_A_BOX = """\
You are in a sandbox. Use plain git and stay on the set's branch: its commits go back to the
user's clone. `git poly` and pushing are not available here, and submodules are read-only."""


def is_brief(path: str) -> bool:
    return os.path.isfile(path) and files.read_text(path).startswith(MARK)


def read_inside(member: Member, name: str) -> str:
    """A repo's file. A link out of the repo could hand the agent any file of the user's."""
    path = os.path.join(member.path, name)
    if not os.path.isfile(path) or not files.stays_within(path, member.path):
        return ""
    with open(path, encoding="utf-8-sig", errors="replace") as file:
        return file.read(_LONGEST_FILE)


def instructions(
    member: Member, native: tuple[str, ...], is_host: bool
) -> tuple[list[str], dict[str, str]]:
    """The instruction files that the agent loads by itself, and the text of those it does not."""
    texts = {name: read_inside(member, name).strip() for name in (*native, *INSTRUCTION_FILES)}
    loaded = [name for name in native if texts[name]]
    seen = {"", "@AGENTS.md", "@CLAUDE.md", *(texts[name] for name in loaded)}
    quoted = {}
    for name in () if is_host and loaded else INSTRUCTION_FILES:
        if texts[name] not in seen:
            seen.add(texts[name])
            quoted[name] = texts[name]
    return loaded, quoted


def _describe(member: Member) -> str:
    if layout.health(member.path) != "ok":
        return f"- **{member.name}**: not available, because its worktree is missing or broken"
    base = f" (from {refs.short(member.base)})" if member.base else ""
    branch = layout.current_branch(member.path)
    if member.reference:
        facts = [f"READ-ONLY reference{base}: read it, never change it"]
    else:
        facts = ["writable", (f"on branch `{branch}`" if branch else "detached") + base]
        facts += [f"use port {member.port} for its server"] if member.port else []
    if operation := layout.operation_in(member.path):
        facts.append(f"AN UNFINISHED {operation.upper()} is in progress")
    return f"- **{member.name}** at `{member.path}`: {', '.join(facts)}"


def compose(record: Record, quoted: Mapping[str, Mapping[str, str]], boxed: bool) -> str:
    """`quoted` holds instruction files by member."""
    lines = [MARK, f"# The feature `{record.name}`", ""]
    lines += ["It spans these repos. Each is a git worktree of its own, with its own commits.", ""]
    lines += map(_describe, record.members)
    lines += ["", f"It is for the issue {record.issue}."] if record.issue else []
    if os.path.exists(record.state("sync.json")):
        lines += [
            "",
            "A `git poly sync` is unfinished: resolve, `git add`, then `git poly sync --continue`.",
        ]
    lines += ["", "## Working across the repos", "", _IN_A_BOX if boxed else _COMMANDS]
    for name, texts in quoted.items():
        for file, content in texts.items():
            lines += ["", f"## Instructions for work in {name}, from its {file}", "", content]
    return "\n".join(lines) + "\n"
