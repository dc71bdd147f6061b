"""What is done to a set before an agent starts on it."""

import os
from contextlib import suppress

from gitpolytree import files, text
from gitpolytree.agents.base import Agent
from gitpolytree.config.keys import Sandbox
from gitpolytree.errors import EXPECTED, InterruptError, PolyError, RefusedError, explain
from gitpolytree.launch import plan, preparing, reporting, sandbox_choice
from gitpolytree.launch.options import LaunchOptions
from gitpolytree.launch.plan import LaunchPlan
from gitpolytree.sets import lookup, running_agents
from gitpolytree.sets.checkpoints import saving
from gitpolytree.sets.context import Context
from gitpolytree.sets.model import Health, Member, Record
from gitpolytree.sets.running_agents import AgentState


def _made_by_us(record: Record) -> list[Member]:
    """Installs and hooks run only in the worktrees that we made, which are in the set's folder."""
    folder = record.paths.folder
    return [member for member in record.writable if files.is_within(member.path, folder)]


def install_what_is_due(ctx: Context, record: Record, options: LaunchOptions) -> Record:
    """Also retry what failed. Returns the record as it is afterwards."""
    if not _made_by_us(record):
        return record
    with ctx.locked(record.key):
        record = lookup.reload(ctx, record) or record
        outcome = preparing.provision(ctx, record, trust=options.trust, sandbox=options.sandbox)
    for name, done in outcome.done.items():
        if done:
            ctx.events.note(f"{name}: {', '.join(done)}")
    if outcome.failure:
        raise outcome.failure
    return ctx.store.with_trust(record)


def write_files(ctx: Context, record: Record, planned: LaunchPlan) -> None:
    """Write the brief, and the settings and scripts that the agent is pointed to."""
    ctx.store.ensure(ctx.store.paths.private)
    os.makedirs(record.paths.generated, exist_ok=True)  # Codex knows the set's folder by this one
    for path, content in planned.files.items():
        files.write_if_changed(path, content)


def must_find_conversation(options: LaunchOptions, agent: Agent) -> bool:
    return bool(agent.continue_from and (options.resume or options.fork or options.fork_from))


def find_conversation(
    ctx: Context, record: Record, options: LaunchOptions, agent: Agent
) -> tuple[LaunchOptions, Agent]:
    """Ask the agent which conversation is meant. The launch then resumes exactly that one."""
    if not (agent.continue_from and must_find_conversation(options, agent)):
        return options, agent
    host = plan.host_of(record, options.host)
    is_sandboxed = sandbox_choice.kind_for(ctx, record, options.sandbox) is not Sandbox.NONE
    if is_sandboxed and not options.fork_from:
        return options, agent  # the sandbox's home holds only this set's conversations
    if is_sandboxed or ctx.trust(granted=options.trust).is_stranger(host):
        message = f"{agent.name} cannot take a conversation into a sandbox, or to a fork's code"
        raise RefusedError(message, f"start afresh: {text.command('link', record.name)}")

    source = options.fork_from or host.path
    args = agent.continue_from(agent.cmd, source, host.path)
    if not args:
        raise plan.no_conversation(agent, source)
    if options.fork and source == host.path:
        args.append("--fork")
    if options.prompt and agent.drops_prompt_on_resume and not options.headless:
        ctx.events.warn(f"{agent.name} ignores a prompt when it continues; type it in there")
    resuming = options._replace(resume=True, fork=False, fork_from=None)
    return resuming, agent._replace(resume=tuple(args))


def run_pre_launch_hooks(ctx: Context, record: Record, options: LaunchOptions) -> None:
    members = [member for member in _made_by_us(record) if member.health() is Health.OK]
    try:
        preparing.run_hooks(ctx, record, preparing.Hook.PRE_LAUNCH, members, options.sandbox)
    except InterruptError:
        raise
    except PolyError as error:
        failure = PolyError(error.message, "fix the hook, then try again")
        raise failure.with_outcome("Nothing was launched.") from None


def take_checkpoint(ctx: Context, record: Record) -> str | None:
    """Returns its id. It is a safety net, so the agent starts even if it cannot be taken."""
    try:
        with ctx.locked(record.key):
            # An install or a hook may just have run in the set's first sandbox.
            return saving.take(ctx, ctx.store.with_trust(record), "launch").id
    except InterruptError:
        raise
    except EXPECTED as error:
        ctx.events.warn(f"no checkpoint was taken before this launch: {explain(error)}")
        return None


def after_exit(
    ctx: Context, record: Record, planned: LaunchPlan, code: int, first_checkpoint: str | None
) -> None:
    """Do what the agent's own hooks would have done, in case it had none."""
    agent = running_agents.launched_by(record, os.getpid())
    if not agent or not (planned.has_task or planned.headless):
        return
    last_checkpoint = None
    with suppress(*EXPECTED):
        last_checkpoint = reporting.take_checkpoint(ctx, record, reporting.NEXT_TURN)
    if planned.headless:
        reporting.change_state(ctx, record, agent, AgentState.DONE)
    if not planned.has_task:
        return

    has_reported = agent.state is not AgentState.RUNNING
    has_worked = bool(first_checkpoint and last_checkpoint) and last_checkpoint != first_checkpoint
    # An agent also exits with 0 if the user leaves at its first dialog. So that is proof only
    # where there was no dialog, or where there can be no better one.
    has_succeeded = code == 0 and (planned.headless or not planned.agent.reports)
    if has_reported or has_worked or has_succeeded:
        with ctx.locked(record.key):
            reporting.forget_task(ctx, record)
    else:
        ctx.events.note(f"{agent.name} did not take up its task, which is kept for the next launch")
