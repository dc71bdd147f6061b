"""Putting an agent's command line and environment together."""

import os
from collections.abc import Sequence

from gitpolytree import text
from gitpolytree.agents.base import Additions, Agent, AgentInput
from gitpolytree.process import Launch
from gitpolytree.sets.model import Member


def build(
    agent: Agent,
    given: AgentInput,
    additions: Additions,
    conversation_args: Sequence[str],
    prompt: str | None,
) -> Launch:
    """`conversation_args` are those that resume or fork, and may be a subcommand or flags."""
    argv = list(agent.cmd)
    prompt_args = agent.prompt
    if given.headless:
        prompt_args = agent.headless
        if _is_subcommand(prompt_args):
            argv.append(prompt_args[0])
            prompt_args = prompt_args[1:]
    elif _is_subcommand(conversation_args):
        argv += conversation_args
        conversation_args = ()

    argv += agent.leading_args(given, agent.cmd)
    for sibling in given.siblings:
        argv += _attach_args(agent, sibling)
    argv += additions.args
    if _is_subcommand(conversation_args):  # it is one of the headless subcommand's own
        argv += [*given.user_args, *conversation_args]
    else:
        argv += [*conversation_args, *given.user_args]
    if prompt:
        argv += text.expand(prompt_args, {"prompt": prompt})
    return Launch(argv, _environment(agent, given, additions), given.host.path)


def _is_subcommand(words: Sequence[str]) -> bool:
    return bool(words) and not words[0].startswith("-") and "{prompt}" not in words[0]


def _attach_args(agent: Agent, sibling: Member) -> list[str]:
    words: list[str] = []
    if not (sibling.reference and agent.attach_grants_writing):
        words += agent.attach
    for conditional in agent.attach_if_exists:
        if os.path.exists(os.path.join(sibling.path, conditional.file)):
            words += conditional.args
    return text.expand(words, {"dir": sibling.path, "name": sibling.name})


def _environment(agent: Agent, given: AgentInput, additions: Additions) -> dict[str, str]:
    fields = {
        "dirs": os.pathsep.join(sibling.path for sibling in given.siblings),
        "brief": additions.brief_path,
    }
    env = {**given.record.environment(), **additions.env}
    for name, value in agent.env.items():
        env[name] = text.expand([value], fields)[0]
    return env
