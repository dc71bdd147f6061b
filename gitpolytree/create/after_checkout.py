"""What a new member gets once its files are there: its branch's config, and git's hook."""

from gitpolytree.config.keys import Sandbox
from gitpolytree.create.plan import FORK_KEY, MemberStep
from gitpolytree.errors import InterruptError, PolyError
from gitpolytree.git import branches, push_guard, refs
from gitpolytree.provision import install, installers, post_checkout
from gitpolytree.sets import marked_processes
from gitpolytree.sets.context import Context
from gitpolytree.sets.model import Origin, Record


def configure_branch(ctx: Context, step: MemberStep, branch: str) -> None:
    member = step.member
    if push_guard.is_placeholder(branch):
        push_guard.update(member.clone_git, branch)
    if member.origin is Origin.FORK:
        branches.set_config(member.clone_git, branch, FORK_KEY, member.push_remote or "")
    elif member.origin is Origin.BRANCH:
        for remote in ctx.config_of(member).remotes:
            if step.source == f"refs/remotes/{remote}/{branch}":
                branches.set_upstream(member.clone_git, branch, remote)


def run_post_checkout(ctx: Context, record: Record, step: MemberStep, mark: str) -> None:
    member = step.member
    # Such hooks often install, which would run someone else's code outside the sandbox.
    wants_sandbox = record.sandbox not in (None, Sandbox.NONE)
    if member.origin is Origin.FORK or (member.origin is Origin.BRANCH and wants_sandbox):
        return
    # Any other base may hold what a sandbox wrote, as that of a stacked set does.
    if wants_sandbox and member.base != member.default_branch:
        ctx.events.note(
            f"{step.name}: no post-checkout hook is run, because it would run "
            f"{refs.short(member.base)}'s code outside the sandbox"
        )
        return

    config, events = ctx.config_of(member), ctx.events
    try:
        post_checkout.run(
            record, member, config, events, step.commit, marked_processes.variables(mark)
        )
    except InterruptError:
        raise
    except PolyError:
        if member.reference or not install.planned(config, installers.projects(member.path)):
            raise
        events.note(f"{step.name}: the post-checkout hook failed; it runs again after the install")
        post_checkout.owe(record, member, step.commit)
