"""Working out how an agent starts on a set. Nothing here writes a file or starts a program."""

import os
from typing import NamedTuple

from gitpolytree import files, text
from gitpolytree.agents import brief, command_line, hooks, own_tools, registry
from gitpolytree.agents.base import Agent, AgentInput, McpServer
from gitpolytree.config.keys import Network, Sandbox
from gitpolytree.errors import NotFoundError, RefusedError, UsageError
from gitpolytree.git import layout
from gitpolytree.launch import offers, sandbox_choice, summary
from gitpolytree.launch.options import LaunchOptions
from gitpolytree.process import Launch
from gitpolytree.provision import compose
from gitpolytree.sandboxes.base import SUGGESTED_KIND
from gitpolytree.sets import lookup, running_agents
from gitpolytree.sets.context import Context
from gitpolytree.sets.model import Health, Member, Record
from gitpolytree.sets.trust import Trust


class LaunchPlan(NamedTuple):
    launch: Launch  # as it is before a sandbox wraps it
    files: dict[str, str]  # the content of each file that the launch refers to
    agent: Agent
    sandbox: Sandbox
    summary: list[str]  # what loads from each repo, and what does not
    headless: bool = False
    has_task: bool = False  # the prompt is the task that was recorded for the set


def check(ctx: Context, record: Record, options: LaunchOptions, *, must_exist: bool) -> Agent:
    """Check all that can be known before a worktree exists, and choose the agent.

    `must_exist` says that the agent is about to be started, and so has to be installed.
    """
    options.check()
    sandbox = sandbox_choice.kind_for(ctx, record, options.sandbox)
    sandbox_choice.require_offered(sandbox)

    name = options.agent or record.agent or ctx.config.get("agent")
    is_in_the_image = sandbox in sandbox_choice.CONTAINERS
    agent = registry.choose(ctx.config, name, must_exist=must_exist and not is_in_the_image)
    _conversation_args(record, agent, options)
    if options.headless:
        _check_headless(record, agent, options)
    return agent


def _check_headless(record: Record, agent: Agent, options: LaunchOptions) -> None:
    if not agent.headless:
        hint = f"if it has one, set poly.agent.{agent.name}.headless"
        raise UsageError(f"{agent.name} has no known way to run without a terminal", hint)
    if not (options.prompt or _waiting_task(record)):
        message = f"--headless needs a task, and none is recorded for '{record.name}'"
        raise UsageError(message, "give one with --prompt")


def _waiting_task(record: Record) -> str | None:
    """The recorded task, unless it is with an agent that has yet to report."""
    if record.prompt and any(agent.has_task for agent in running_agents.alive(record)):
        return None
    return record.prompt


def host_of(record: Record, asked: str | None) -> Member:
    host = lookup.host_named(record, asked) if asked else record.member(record.host)
    if host and host.health() is Health.OK:
        return host

    others = [member for member in record.writable if member.health() is Health.OK]
    if not host and others:  # the host has been taken out of the set
        return others[0]

    hint = f"fix the set: {text.command('new', record.name)}"
    if others:
        hint = f"choose another with --host {others[0].name}, or {hint}"
    name = host.name if host else record.host
    raise RefusedError(f"the host, {name}, has no worktree in '{record.name}'", hint)


def make(
    ctx: Context, record: Record, options: LaunchOptions, agent: Agent, trust: Trust
) -> LaunchPlan:
    """`agent` comes from `check`. `trust` is asked about any code that needs the user's consent."""
    host = host_of(record, options.host)
    sandbox = sandbox_choice.kind_for(ctx, record, options.sandbox)
    sandboxed = sandbox is not Sandbox.NONE
    members = _healthy_members(ctx, record)
    if not sandboxed:
        _check_without_sandbox(ctx, record, members, trust)

    offered = offers.gather(ctx, members, host, agent, trust)
    instructions = {offer.member.name: offer.instructions for offer in offered}
    servers: list[McpServer] = []
    for offer in offered:
        servers += offer.servers
    tools = None if sandboxed else own_tools.server(ctx.config, agent, record, host)
    if tools:
        servers.append(tools)
    commands = brief.commands_for(agent, sandboxed=sandboxed, has_tools=bool(tools))
    given = AgentInput(
        record=record,
        host=host,
        siblings=[member for member in members if member.name != host.name],
        brief=brief.compose(
            record, instructions, _teammates(ctx, record), commands, sandboxed=sandboxed
        ),
        servers=servers,
        hooks={offer.member: offer.hooks for offer in offered if offer.hooks},
        git_paths=_git_paths(ctx, record, members, sandboxed=sandboxed),
        user_args=options.args,
        sandboxed=sandboxed,
        headless=options.headless,
    )

    additions = agent.additions(given)
    conversation_args = _conversation_args(record, agent, options)
    prompt = options.prompt or _waiting_task(record)
    launch = command_line.build(agent, given, additions, conversation_args, prompt)
    for_hooks = {
        hooks.PROGRAM: "git-poly" if sandboxed else own_tools.program(),
        hooks.HOST_DIR: host.path,
    }
    return LaunchPlan(
        launch=launch._replace(env={**compose.for_agents(record), **launch.env, **for_hooks}),
        files=additions.files,
        agent=agent,
        sandbox=sandbox,
        summary=summary.lines(given, agent, sandbox, offered, additions),
        headless=options.headless,
        has_task=bool(prompt) and prompt == record.prompt,
    )


def _teammates(ctx: Context, record: Record) -> list[Record]:
    if not record.team or not ctx.store.load(record.key):
        return []
    return [other for other in lookup.team(ctx, record.team) if other.key != record.key]


def _conversation_args(record: Record, agent: Agent, options: LaunchOptions) -> list[str]:
    """The arguments that resume or fork a conversation. For a new one there are none."""
    folder = options.fork_from
    if folder and agent.continue_from and agent.fork:
        return []  # they are known once the copy has been made
    fork_from = agent.fork_from
    if options.headless and agent.headless_fork_from and (options.fork or folder):
        folder = folder or host_of(record, options.host).path
        fork_from = agent.headless_fork_from
    if folder:
        if args := fork_from(folder):
            return args
        raise no_conversation(agent, folder)
    if options.fork:
        return _required(agent, "fork", agent.fork)
    if options.resume:
        return _required(agent, "resume", agent.resume)
    return []


def no_conversation(agent: Agent, folder: str) -> NotFoundError:
    return NotFoundError(
        f"{agent.name} has no conversation in {files.shorten(folder)} that it can continue",
        "leave out --resume and --fork; only claude, codex and opencode can fork",
    )


def _required(agent: Agent, key: str, args: tuple[str, ...]) -> list[str]:
    if not args:
        hint = f"if it has, set poly.agent.{agent.name}.{key}"
        raise UsageError(f"{agent.name} has no way to {key} from its command line", hint)
    return list(args)


def _healthy_members(ctx: Context, record: Record) -> list[Member]:
    healthy = []
    for member in record.members:
        health = member.health()
        if health is Health.OK:
            healthy.append(member)
        else:
            ctx.events.warn(f"{member.name} is left out: it is {health}; see `git poly doctor`")
    return healthy


def _check_without_sandbox(
    ctx: Context, record: Record, members: list[Member], trust: Trust
) -> None:
    for member in members:
        if trust.is_stranger(member):
            link = text.command("link", record.name)
            raise RefusedError(
                f"{member.name} is code from a fork, so no agent starts on it without a sandbox",
                f"read it, then: {link} --trust\n"
                f"or keep it in a sandbox: {link} --sandbox {SUGGESTED_KIND}",
            )
    network = sandbox_choice.network_for(ctx, record)
    if network is not Network.OPEN:
        ctx.events.warn(f"poly.network is {network}, but only a sandbox can enforce that")


def _git_paths(
    ctx: Context, record: Record, members: list[Member], *, sandboxed: bool
) -> list[str]:
    """Not config and hooks, through which an agent could run code outside its own sandbox."""
    writable = [member for member in members if not member.reference]
    if sandboxed:
        return [record.paths.member(member.name).sandbox_git_dir for member in writable]
    if not ctx.config.flag("agentCommits"):
        return []

    paths = []
    for member in writable:
        paths.append(layout.require_git_dir(member.path))
        for name in ("objects", "refs", "logs", "reftable"):
            shared = os.path.join(layout.common_dir(member.path), name)
            if os.path.isdir(shared):
                paths.append(shared)
    return paths
