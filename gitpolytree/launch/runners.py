"""Whether commands may run in a member, and how they get there."""

from gitpolytree import text
from gitpolytree.git import branch_changes
from gitpolytree.launch import agent_requests
from gitpolytree.launch.sandbox_session import SandboxSession
from gitpolytree.provision import installers
from gitpolytree.provision.commands import Runner
from gitpolytree.sets.context import Context
from gitpolytree.sets.model import Member, Origin, Record
from gitpolytree.sets.trust import Trust


def runner_for(ctx: Context, record: Record, member: Member, session: SandboxSession) -> Runner:
    return Runner(
        record=record,
        member=member,
        config=ctx.config_of(member),
        events=ctx.events,
        wrap=session.wrap,
        find_in_image=session.find_tool if session.is_container else None,
        is_sandboxed=session.is_sandboxed,
    )


def may_run(ctx: Context, record: Record, member: Member, consent: Trust) -> bool:
    """Whether secrets may go into this member, and its installs and hooks may run."""
    reason = reason_not_to_run(ctx, record, member, consent)
    if reason:
        ctx.warn_once(f"{member.name}: {reason}")
    return not reason


def reason_not_to_run(ctx: Context, record: Record, member: Member, consent: Trust) -> str | None:
    how_to_agree = f"after reading it: {text.command('link', record.name, '--trust')}"
    if consent.is_stranger(member):
        return f"no secrets, install or hooks for code from a fork; {how_to_agree}"
    if reason := agent_requests.reason_to_leave_to_the_user(ctx, record, member):
        return reason
    if member.origin is Origin.OWN:
        return None
    if member.origin is Origin.BRANCH and ctx.config_of(member).flag("trust"):
        return None

    changed = branch_changes.among(member.git, member.base_commit, installers.DECIDING_FILES)
    if changed and not changed.paths:
        return None
    paths = changed.paths if changed else ["files that git could not compare"]
    content = changed.fingerprint if changed else member.first_commit
    question = f"{member.name}: this branch changes what would be installed or copied. Set it up?"
    if consent.allows(member, ["install", content], question, paths):
        return None
    return f"not set up, because its branch changes {text.listing(paths, 3)}; {how_to_agree}"
