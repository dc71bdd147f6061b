"""Telling the user of an agent that is already running on a set, and taking them to it."""

from gitpolytree import text
from gitpolytree.launch.options import LaunchOptions
from gitpolytree.sets import running_agents
from gitpolytree.sets.context import Context
from gitpolytree.sets.model import Record
from gitpolytree.sets.running_agents import AgentState, Launched
from gitpolytree.terminals import panes


def already_running(record: Record, agents: list[Launched]) -> str:
    names = [
        agent.name if agent.state is AgentState.RUNNING else f"{agent.name} ({agent.state})"
        for agent in agents
    ]
    verb = "is" if len(names) == 1 else "are"
    return f"{text.listing(names)} {verb} already running on {record.name}"


def offer(ctx: Context, record: Record, options: LaunchOptions) -> bool:
    """Returns whether the user went to a running agent, and so wants no other."""
    agents = [] if options.knows_of_others else running_agents.alive(record)
    if not agents:
        return False
    ctx.events.warn(already_running(record, agents))
    if options.prompt or options.fork or options.headless or options.args:
        return False  # these are plainly meant for a new agent

    here = panes.around_us()
    for agent in sorted(agents, key=lambda each: each.state is not AgentState.WAITING):
        if not agent.pane or agent.pane == here:
            continue
        question = f"Go to {agent.name} in {agent.pane.program}, instead of starting another?"
        if ctx.events.confirm(question):
            panes.go_to(agent.pane)
            return True
    return False
