"""A repo's instruction files, such as AGENTS.md, and which of them an agent would miss."""

import os
from typing import NamedTuple

from gitpolytree import files
from gitpolytree.agents.base import Agent
from gitpolytree.sets.model import Member

_USUAL_FILES = ("AGENTS.md", "CLAUDE.md")
_ONLY_AN_IMPORT = ("@AGENTS.md", "@CLAUDE.md")
_LONGEST_FILE = 1 << 20


class Instructions(NamedTuple):
    loaded: list[str]  # the files that the agent loads by itself
    quoted: dict[str, str]  # the text of the others, for the brief


def read_inside(member: Member, name: str) -> str:
    """A repo's file. A link out of the repo could hand the agent any file of the user's."""
    path = os.path.join(member.path, name)
    if not os.path.isfile(path) or not files.stays_within(path, member.path):
        return ""
    with open(path, encoding="utf-8-sig", errors="replace") as file:
        return file.read(_LONGEST_FILE)


def of_host(host: Member, agent: Agent) -> Instructions:
    """The agent loads the first of its own files that is there, and then needs no other."""
    for name in agent.host_reads:
        if read_inside(host, name).strip():
            return Instructions([name], {})
    return Instructions([], _texts_to_quote(host, []))


def of_sibling(sibling: Member, agent: Agent) -> Instructions:
    loaded = [name for name in agent.sibling_reads if read_inside(sibling, name).strip()]
    return Instructions(loaded, _texts_to_quote(sibling, loaded))


def _texts_to_quote(member: Member, loaded: list[str]) -> dict[str, str]:
    """Each text once, as one file is often a copy of the other or a link to it."""
    seen = {read_inside(member, name).strip() for name in loaded}
    quoted = {}
    for name in _USUAL_FILES:
        content = read_inside(member, name).strip()
        if content and content not in seen and content not in _ONLY_AN_IMPORT:
            seen.add(content)
            quoted[name] = content
    return quoted
