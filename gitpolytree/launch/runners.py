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
    how_to_agree = f"after reading it: {text.command('link', record.name, '--trust')}"
    if consent.is_stranger(member):
        withheld = "no secrets, install or hooks for code from a fork"
        ctx.warn_once(f"{member.name}: {withheld}; {how_to_agree}")
        return False
    if agent_requests.needs_the_user(ctx, record, member):
        return False
    if member.origin is Origin.OWN:
        return True
    if member.origin is Origin.BRANCH and ctx.config_of(member).flag("trust"):
        return True

    changed = branch_changes.among(member.git, member.base_commit, installers.DECIDING_FILES)
    if changed and not changed.paths:
        return True
    paths = changed.paths if changed else ["files that git could not compare"]
    content = changed.fingerprint if changed else member.first_commit
    question = f"{member.name}: this branch changes what would be installed or copied. Set it up?"
    if consent.allows(member, ["install", content], question, paths):
        return True
    reason = f"its branch changes {text.listing(paths, 3)}"
    ctx.warn_once(f"{member.name}: not set up, because {reason}; {how_to_agree}")
    return False
