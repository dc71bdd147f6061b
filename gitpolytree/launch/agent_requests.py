"""What is set up when an agent asks for it. We run outside that agent's own restrictions."""

from gitpolytree import text
from gitpolytree.git import branch_changes
from gitpolytree.provision import installers
from gitpolytree.sets.context import Context
from gitpolytree.sets.model import Member, Record


def needs_the_user(ctx: Context, record: Record, member: Member) -> bool:
    """Whether an agent may have written what the member would install. If so, this says it."""
    if not ctx.events.is_agent:
        return False

    # The agent chooses the base, which can be its own branch. It has no say in the default branch.
    git, globs = member.git, installers.DECIDING_FILES
    committed = branch_changes.among(git, member.default_branch or member.base_commit, globs)
    paths = committed.paths if committed else ["files that git could not compare"]
    paths = paths or branch_changes.uncommitted_among(git, globs)
    if paths:
        ctx.warn_once(
            f"{member.name}: not set up, because it changes {text.listing(paths, 3)}; "
            f"the user can read that, and then run: {text.command('link', record.name)}"
        )
    return bool(paths)
