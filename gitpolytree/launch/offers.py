"""What each member offers an agent (instructions, MCP servers, hooks), and which of it loads."""

import json
from collections.abc import Sequence
from typing import NamedTuple

from gitpolytree import text
from gitpolytree.agents import instructions, sibling_code
from gitpolytree.agents.base import Agent, Hooks, McpServer
from gitpolytree.agents.instructions import Instructions
from gitpolytree.agents.sibling_code import ServerSpecs
from gitpolytree.errors import UsageError
from gitpolytree.sets.context import Context
from gitpolytree.sets.model import Member, Origin
from gitpolytree.sets.trust import Trust


class Offer(NamedTuple):
    member: Member
    instructions: Instructions
    servers: list[McpServer]
    hooks: Hooks
    withheld: list[str]  # what stays off and why, in words

    def summary(self, skipped_servers: Sequence[McpServer]) -> str:
        loaded = list(self.instructions.loaded)
        loaded += [f"{name} (in the brief)" for name in self.instructions.quoted]
        if self.hooks:
            loaded.append("hooks")
        withheld = list(self.withheld)
        for server in self.servers:
            if server in skipped_servers:
                withheld.append(f"server {server.name}")
            else:
                loaded.append(f"server {server.name}")

        parts = []
        if loaded:
            parts.append(f"loads {', '.join(loaded)}")
        if withheld:
            parts.append(f"not loaded: {', '.join(withheld)}")
        return "; ".join(parts)


class _Code(NamedTuple):
    """What of a sibling's is to run."""

    servers: ServerSpecs
    hooks: Hooks
    withheld: list[str]


def gather(
    ctx: Context, members: list[Member], host: Member, agent: Agent, trust: Trust
) -> list[Offer]:
    offers = []
    server_names: set[str] = set()
    for member in members:
        if member.name == host.name:
            # The agent finds the host's servers and hooks by itself.
            found = instructions.of_host(member, agent)
            offers.append(Offer(member, found, servers=[], hooks={}, withheld=[]))
            continue

        code = _allowed_code(ctx, member, agent, trust)
        servers = []
        for name, spec in code.servers.items():
            unique_name = text.slug(f"{member.name}-{name}")
            while unique_name in server_names:
                unique_name += "-2"
            server_names.add(unique_name)
            servers.append(McpServer(unique_name, member, spec))
        found = instructions.of_sibling(member, agent)
        offers.append(Offer(member, found, servers, code.hooks, code.withheld))
    return offers


def _allowed_code(ctx: Context, member: Member, agent: Agent, trust: Trust) -> _Code:
    code = _usable_code(member, agent)
    if _has_consent(ctx, member, agent, code, trust):
        return code

    kinds = []
    if code.servers:
        kinds.append("MCP servers")
    if code.hooks:
        kinds.append("hooks")
    waiting = f"{text.listing(kinds)} (until --trust)"
    return _Code(servers={}, hooks={}, withheld=[*code.withheld, waiting])


def _usable_code(member: Member, agent: Agent) -> _Code:
    """A file that cannot be read does not stop the launch."""
    try:
        servers = sibling_code.read_servers(member)
        hooks = sibling_code.read_hooks(member)
    except UsageError as error:
        return _Code(servers={}, hooks={}, withheld=[error.message])

    withheld = []
    if servers and not agent.runs_sibling_servers:
        servers = {}
        withheld.append(f"MCP servers ({agent.name} cannot be given them)")
    if hooks and not agent.runs_sibling_hooks:
        hooks = {}
        withheld.append(f"hooks ({agent.name} cannot be given them)")
    if not sibling_code.describe(servers, hooks):  # hooks may name events, and nothing to run
        hooks = {}
    return _Code(servers, hooks, withheld)


def _has_consent(ctx: Context, member: Member, agent: Agent, code: _Code, trust: Trust) -> bool:
    commands = sibling_code.describe(code.servers, code.hooks)
    if not commands:
        return True
    if member.origin is not Origin.FORK and ctx.config_of(member).flag("trust"):
        return True

    scripts = sibling_code.named_scripts(member, commands)
    content = ["agent", json.dumps([code.servers, code.hooks]), *scripts]
    if trust.is_stranger(member):  # a stranger's code takes more than a quick yes
        return trust.allows(member, content)
    question = f"{member.name} wants these to run along with {agent.name}. Allow them?"
    return trust.allows(member, content, question, commands)
