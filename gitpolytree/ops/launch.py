"""Working out how an agent starts on a set."""

import os
from typing import NamedTuple

from gitpolytree import files, process, text
from gitpolytree.agents import base, brief, table
from gitpolytree.agents.base import Agent, Scene
from gitpolytree.errors import NotFoundError, RefusedError, UsageError
from gitpolytree.git import layout
from gitpolytree.model import Launch, Member, Record
from gitpolytree.ops import boxes, lookup, offers
from gitpolytree.ops.context import Context
from gitpolytree.provision.trust import Trust

LONGEST_PROMPT = 100_000  # bytes; Linux allows an argument 128 KiB


class Options(NamedTuple):
    host: str | None = None
    agent: str | None = None
    prompt: str | None = None
    resume: bool = False
    fork: bool = False
    fork_from: str | None = None  # the folder whose conversation is forked
    terminal: str | None = None
    sandbox: str | None = None
    trust: bool = False
    subshell: bool | None = None
    args: tuple[str, ...] = ()


class Planned(NamedTuple):
    launch: Launch
    agent: Agent
    sandbox: str
    summary: list[str]  # what loads from each repo, and what does not


def check(ctx: Context, record: Record, options: Options, must_exist: bool = True) -> Agent:
    """All that can be known before a worktree exists."""
    boxed_away = boxes.kind_for(ctx, record, options.sandbox) in boxes.CONTAINERS
    name = options.agent or record.agent or ctx.config.get("agent")
    agent = table.choose(ctx.config, name, must_exist and not boxed_away)
    if len(os.fsencode(options.prompt or "")) > LONGEST_PROMPT:
        raise UsageError(
            f"the prompt is longer than {LONGEST_PROMPT} bytes",
            "put it in a file, and name that in the prompt",
        )
    _session(agent, options)
    return agent


def _session(agent: Agent, options: Options) -> list[str]:
    if options.fork_from:
        if found := agent.fork_from and agent.fork_from(options.fork_from):
            return found
        raise NotFoundError(
            f"{agent.name} has no conversation in {files.shorten(options.fork_from)} that can be "
            "carried over",
            "leave out --fork; only claude and codex can fork into another folder",
        )
    for key, asked, words in (
        ("fork", options.fork, agent.fork),
        ("resume", options.resume, agent.resume),
    ):
        if asked and not words:
            raise UsageError(
                f"{agent.name} has no way to {key} from its command line",
                f"if it has, set poly.agent.{agent.name}.{key}",
            )
        if asked:
            return list(words)
    return []


def host_of(record: Record, asked: str | None) -> Member:
    host = lookup.host_named(record, asked) if asked else record.member(record.host)
    if not host or layout.health(host.path) != "ok":
        others = [m.name for m in record.writable if layout.health(m.path) == "ok"]
        hint = f"choose another with --host {others[0]}, or " if others else ""
        raise RefusedError(
            f"the host, {host.name if host else record.host}, has no worktree in '{record.name}'",
            f"{hint}repair the set: {text.command('new', record.name)}",
        )
    return host


def _git_paths(member: Member) -> list[str]:
    """Not config and hooks, through which an agent could run code outside its sandbox."""
    common = layout.common_dir(member.path)
    shared = (os.path.join(common, name) for name in ("objects", "refs", "logs", "reftable"))
    return [layout.require_git_dir(member.path), *filter(os.path.isdir, shared)]


def _usable(ctx: Context, record: Record, trust: Trust, boxed: bool) -> list[Member]:
    usable = []
    for member in record.members:
        if (health := layout.health(member.path)) != "ok":
            ctx.events.warn(f"{member.name} is left out: it is {health}; see `git poly doctor`")
        elif not boxed and trust.is_stranger(member):
            again = text.command("link", record.name)
            raise RefusedError(
                f"{member.name} is code from a fork, so no agent starts on it without a sandbox",
                f"read it, then: {again} --trust\nor keep it in a box: {again} --sandbox os",
            )
        else:
            usable.append(member)
    return usable


def plan(ctx: Context, record: Record, options: Options, run: bool = True) -> Planned:
    """Also writes the files that the launch refers to. Unless `run`, consent is not remembered."""
    agent = check(ctx, record, options, must_exist=run)
    host, kind = host_of(record, options.host), boxes.kind_for(ctx, record, options.sandbox)
    boxed, trust = kind != "none", ctx.store.trust(ctx.events, options.trust, remember=run)
    members = _usable(ctx, record, trust, boxed)
    if not boxed and (network := boxes.network_for(ctx, record)) != "open":
        ctx.events.warn(f"poly.network is {network}, but only a sandbox can enforce that")
    offered = offers.gather(ctx, members, host, agent, trust)
    committing = members if ctx.config.flag("agentCommits") and not boxed else []
    scene = Scene(
        record=record._replace(members=(*members,)),
        host=host,
        brief=brief.compose(record, {o.member.name: o.quoted for o in offered}, boxed),
        servers=[server for offer in offered for server in offer.servers],
        hooks=[(offer.member, offer.hooks) for offer in offered if offer.hooks],
        git_paths=[path for m in committing if not m.reference for path in _git_paths(m)],
        own_args=(*agent.cmd, *options.args),
    )
    prompt = options.prompt or record.prompt
    launch, extras = base.build(agent, scene, _session(agent, options), options.args, prompt)
    os.makedirs(record.generated_dir, exist_ok=True)
    for path, content in extras.files.items():
        files.refresh(path, content)
    summaries = ((offer.member.name, offer.summary(extras.skipped)) for offer in offered)
    lines = [
        _headline(scene, agent, kind),
        *(f"  {name}: {said}" for name, said in summaries if said),
    ]
    if agent.name not in table.BUILT_IN:
        lines.append("  the brief is in the file that $POLY_BRIEF names")
    return Planned(launch, agent, kind, lines)


def _headline(scene: Scene, agent: Agent, kind: str) -> str:
    parts = [f"{agent.name} in {files.shorten(scene.host.path)}"]
    parts += [f"with {text.listing(m.name for m in scene.siblings)}"] if scene.siblings else []
    parts += [f"in the {kind} sandbox"] if kind != "none" else []
    return ", ".join(parts)


def relaunch(record: Record, options: Options) -> Launch:
    """The command that a new terminal runs, to make the same launch inline."""
    values = {
        "host": options.host,
        "agent": options.agent,
        "prompt": options.prompt,
        "sandbox": options.sandbox,
        "fork-from": options.fork_from,
    }
    flags = [f"--{name}={value}" for name, value in values.items() if value]
    flags += [f"--{name}" for name in ("resume", "fork", "trust") if getattr(options, name)]
    flags += (
        [] if options.subshell is None else ["--subshell" if options.subshell else "--no-subshell"]
    )
    argv = [
        *process.SELF,
        "link",
        "--terminal=inline",
        "--no-setup",
        *flags,
        record.name,
        "--",
        *options.args,
    ]
    return Launch(argv, {}, host_of(record, options.host).path)
