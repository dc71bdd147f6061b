"""What each member offers an agent (instructions, MCP servers, hooks), and which of it loads."""

import json
from typing import Any, NamedTuple

from gitpolytree import text
from gitpolytree.agents import brief, sibling_code
from gitpolytree.agents.base import Agent, Server
from gitpolytree.errors import UsageError
from gitpolytree.model import Member
from gitpolytree.ops.context import Context
from gitpolytree.provision.trust import Trust

_WORDS = {"servers": "MCP servers", "hooks": "hooks"}


class Offer(NamedTuple):
    member: Member
    native: list[str]  # instruction files that the agent loads by itself
    quoted: dict[str, str]  # and those that the brief quotes
    servers: list[Server]
    hooks: dict[str, Any]
    withheld: list[str]

    def summary(self, skipped: tuple[Server, ...]) -> str:
        loaded = [*self.native, *(f"{name} (in the brief)" for name in self.quoted)]
        loaded += ["hooks"] if self.hooks else []
        withheld = [*self.withheld]
        for server in self.servers:
            (withheld if server in skipped else loaded).append(f"server {server.name}")
        parts = (("loads", loaded), ("not loaded:", withheld))
        return "; ".join(f"{verb} {', '.join(things)}" for verb, things in parts if things)


def gather(
    ctx: Context, members: list[Member], host: Member, agent: Agent, trust: Trust
) -> list[Offer]:
    offers, taken = [], set[str]()
    for member in members:
        if member == host:  # the agent finds the host's servers and hooks by itself
            native, quoted = brief.instructions(member, agent.host_reads, is_host=True)
            offers.append(Offer(member, native[:1], quoted, [], {}, []))
            continue
        native, quoted = brief.instructions(member, agent.sibling_reads, is_host=False)
        specs, hooks, withheld = _code(ctx, member, agent, trust)
        servers = [
            Server(sibling_code.unique_name(member, name, taken), member, spec)
            for name, spec in specs.items()
        ]
        offers.append(Offer(member, native, quoted, servers, hooks, withheld))
    return offers


def _code(
    ctx: Context, member: Member, agent: Agent, trust: Trust
) -> tuple[dict[str, Any], dict[str, Any], list[str]]:
    """The servers and hooks to run, and words for those that stay off."""
    try:
        found = {
            "servers": sibling_code.read_servers(member),
            "hooks": sibling_code.read_hooks(member),
        }
    except UsageError as error:
        return {}, {}, [error.message]
    unusable = (kind for kind in found if found[kind] and kind not in agent.runs)
    withheld = [f"{_WORDS[kind]} ({agent.name} cannot be given them)" for kind in unusable]
    servers, hooks = (found[kind] if kind in agent.runs else {} for kind in found)
    if not (lines := sibling_code.describe(servers, hooks)):
        return {}, {}, withheld
    content = ["agent", json.dumps([servers, hooks]), *sibling_code.scripts(member, lines)]
    standing = member.origin != "fork" and ctx.config_of(member).flag("trust")
    question = f"{member.name} wants these to run along with {agent.name}. Allow them?"
    if standing or trust.allows(
        member, content, "" if trust.is_stranger(member) else question, lines
    ):
        return servers, hooks, withheld
    waiting = text.listing(_WORDS[kind] for kind in agent.runs if found[kind])
    return {}, {}, [*withheld, f"{waiting} (until --trust)"]
