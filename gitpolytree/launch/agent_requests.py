"""What is set up when an agent asks for it. We run outside that agent's own restrictions."""

from gitpolytree import text
from gitpolytree.git import branch_changes, refs
from gitpolytree.provision import install, installers
from gitpolytree.sets import setup_state
from gitpolytree.sets.context import Context
from gitpolytree.sets.model import Member, Record


def reason_to_leave_to_the_user(ctx: Context, record: Record, member: Member) -> str | None:
    """There is one if an agent may have written what the member would install."""
    if not ctx.events.is_agent:
        return None

    # An install can run any of the repo's files, such as a script that package.json names.
    runs_code = _has_commands_due(ctx, record, member) or _may_be_built(ctx, record, member)
    globs = ["*"] if runs_code else installers.DECIDING_FILES
    committed = branch_changes.among(member.git, _users_base(ctx, member), globs)
    paths = committed.paths if committed else ["files that git could not compare"]
    paths = paths or branch_changes.uncommitted_among(member.git, globs)
    if not paths:
        return None
    return (
        f"not set up, because it changes {text.listing(paths, 3)}; "
        f"the user can read that, and then run: {text.command('link', record.name)}"
    )


def _has_commands_due(ctx: Context, record: Record, member: Member) -> bool:
    config, paths = ctx.config_of(member), record.paths.member(member.name)
    if set(config.all("postCreate")) - set(setup_state.read_steps(paths).post_create_done):
        return True
    last = setup_state.read_installed(paths)
    return bool(install.due(member, last, config, installers.projects(member.path)))


def _may_be_built(ctx: Context, record: Record, member: Member) -> bool:
    """Wiring builds a package that a sibling uses, even if that was installed long ago."""
    is_wired = len(record.writable) > 1 and ctx.config_of(member).get("wire") != "off"
    return is_wired and bool(installers.project_files(member.path))


def _users_base(ctx: Context, member: Member) -> str:
    """The agent can choose its own branch as the base. It has no say in the config."""
    configured = ctx.config_of(member).get("base")
    branch = refs.branch_of(member.base, member.remote)
    if branch and configured in (branch, f"{member.remote}/{branch}"):
        return member.base
    return member.default_branch or member.base_commit
