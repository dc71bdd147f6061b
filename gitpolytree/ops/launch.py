"""Working out how an agent starts on a set."""

import json
import os
from typing import Any, NamedTuple

from gitpolytree import files, process, text
from gitpolytree.agents import base, brief, sibling_code, table
from gitpolytree.agents.base import Agent, Scene, Server
from gitpolytree.errors import NotFoundError, RefusedError, UsageError
from gitpolytree.git import layout
from gitpolytree.model import Launch, Member, Record
from gitpolytree.ops import boxes, lookup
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


def _sibling_code(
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
    words = {"servers": "MCP servers", "hooks": "hooks"}
    off = [
        f"{words[kind]} ({agent.name} cannot be given them)"
        for kind in found
        if found[kind] and kind not in agent.runs
    ]
    servers, hooks = (found[kind] if kind in agent.runs else {} for kind in found)
    if not (lines := sibling_code.describe(servers, hooks)):
        return {}, {}, off
    content = ["agent", json.dumps([servers, hooks]), *sibling_code.scripts(member, lines)]
    standing = member.origin != "fork" and ctx.config_of(member).flag("trust")
    question = (
        ""
        if trust.is_stranger(member)
        else f"{member.name} wants these to run along with {agent.name}. Allow them?"
    )
    if standing or trust.allows(member, content, question, lines):
        return servers, hooks, off
    waiting = text.listing(words[kind] for kind in agent.runs if found[kind])
    return {}, {}, [*off, f"{waiting} (until --trust)"]


def _git_paths(member: Member) -> list[str]:
    """Not config and hooks, through which an agent could run code outside its sandbox."""
    common = layout.common_dir(member.path)
    shared = (os.path.join(common, name) for name in ("objects", "refs", "logs", "reftable"))
    return [layout.require_git_dir(member.path), *filter(os.path.isdir, shared)]


def plan(ctx: Context, record: Record, options: Options, run: bool = True) -> Planned:
    """Also writes the files that the launch refers to. Unless `run`, consent is not remembered."""
    agent = check(ctx, record, options, must_exist=run)
    host, kind = host_of(record, options.host), boxes.kind_for(ctx, record, options.sandbox)
    trust = ctx.store.trust(ctx.events, options.trust, remember=run)
    usable = [member for member in record.members if layout.health(member.path) == "ok"]
    for member in record.members:
        if member not in usable:
            ctx.events.warn(
                f"{member.name} is left out: its worktree is {layout.health(member.path)}; "
                "see `git poly doctor`"
            )
        elif kind == "none" and trust.is_stranger(member):
            again = text.command("link", record.name)
            hint = f"read it, then: {again} --trust\nor keep it in a box: {again} --sandbox os"
            raise RefusedError(
                f"{member.name} is code from a fork, so no agent starts on it without a sandbox",
                hint,
            )
    if kind == "none" and (limit := boxes.unboxed_network_limit(ctx, record)):
        ctx.events.warn(f"poly.network is {limit}, but only a sandbox can enforce that")
    loads: dict[str, list[str]] = {}
    off: dict[str, list[str]] = {}
    quoted, servers, hooks, taken = {}, [], [], set[str]()
    for member in usable:
        is_host = member == host
        native, quoted[member.name] = brief.instructions(
            member, agent.host_reads if is_host else agent.sibling_reads, is_host
        )
        loads[member.name] = [
            *native[: 1 if is_host else None],
            *(f"{name} (in the brief)" for name in quoted[member.name]),
        ]
        if not is_host:
            specs, own_hooks, off[member.name] = _sibling_code(ctx, member, agent, trust)
            servers += [
                Server(sibling_code.unique_name(member, n, taken), member, s)
                for n, s in specs.items()
            ]
            hooks += [(member, own_hooks)] if own_hooks else []
            loads[member.name] += ["hooks"] if own_hooks else []
    may_commit = ctx.config.flag("agentCommits") and kind == "none"
    git_paths = [path for m in usable if may_commit and not m.reference for path in _git_paths(m)]
    content = brief.compose(record, quoted, boxed=kind != "none")
    scene = Scene(
        record._replace(members=(*usable,)),
        host,
        content,
        servers,
        hooks,
        git_paths,
        (*agent.cmd, *options.args),
    )
    launch, extras = base.build(
        agent, scene, _session(agent, options), options.args, options.prompt or record.prompt
    )
    os.makedirs(record.generated_dir, exist_ok=True)
    for path, file_content in extras.files.items():
        files.refresh(path, file_content)
    for server in servers:
        (off if server in extras.skipped else loads)[server.member.name].append(
            f"server {server.name}"
        )
    return Planned(launch, agent, kind, _summary(scene, agent, kind, loads, off))


def _summary(
    scene: Scene, agent: Agent, kind: str, loads: dict[str, list[str]], off: dict[str, list[str]]
) -> list[str]:
    others = text.listing(member.name for member in scene.siblings)
    lines = [
        f"{agent.name} in {files.shorten(scene.host.path)}" + (f", with {others}" if others else "")
    ]
    lines[0] += "" if kind == "none" else f", in the {kind} sandbox"
    for name, loaded in loads.items():
        parts = [f"loads {', '.join(loaded)}"] if loaded else []
        parts += [f"not loaded: {', '.join(off[name])}"] if off.get(name) else []
        lines += [f"  {name}: {'; '.join(parts)}"] if parts else []
    if agent.name not in table.BUILT_IN:
        lines.append("  the brief is in the file that $POLY_BRIEF names")
    return lines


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
