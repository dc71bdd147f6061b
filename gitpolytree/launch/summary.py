"""What the user is told at a launch: where the agent starts, and what loads from each repo."""

from gitpolytree import files, text
from gitpolytree.agents import registry
from gitpolytree.agents.base import Additions, Agent, AgentInput
from gitpolytree.config.keys import Sandbox
from gitpolytree.launch.offers import Offer


def lines(
    given: AgentInput, agent: Agent, sandbox: Sandbox, offered: list[Offer], additions: Additions
) -> list[str]:
    return [_headline(given, agent, sandbox), *_what_loads(offered, agent, additions)]


def _can_attach(agent: Agent) -> bool:
    if agent.name in registry.BUILT_IN or agent.attach or agent.attach_if_exists:
        return True
    return any("{dirs}" in value for value in agent.env.values())


def _headline(given: AgentInput, agent: Agent, sandbox: Sandbox) -> str:
    parts = [f"{agent.name} in {files.shorten(given.host.path)}"]
    if given.siblings and _can_attach(agent):
        parts.append(f"with {text.listing(sibling.name for sibling in given.siblings)}")
    if sandbox is not Sandbox.NONE:
        parts.append(f"in the {sandbox} sandbox")
    return ", ".join(parts)


def _what_loads(offered: list[Offer], agent: Agent, additions: Additions) -> list[str]:
    lines = []
    for offer in offered:
        if summary := offer.summary(additions.skipped_servers):
            lines.append(f"  {offer.member.name}: {summary}")
    if len(offered) > 1 and not _can_attach(agent):
        key = f"poly.agent.{agent.name}.attach"
        lines.append(f"  the other repos are not attached, because {key} is not set")
    if agent.name not in registry.BUILT_IN:
        lines.append("  the brief is in the file that $POLY_BRIEF names")
    return lines
