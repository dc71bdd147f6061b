"""Looking at the remote's branch afterwards, since a program's exit code is no proof."""

import time

from gitpolytree.errors import PolyError
from gitpolytree.git import commits, refs
from gitpolytree.history import fetching, merged
from gitpolytree.landing.steps import Step
from gitpolytree.sets.context import Context
from gitpolytree.sets.model import Record

CHECK_THE_NETWORK = "check the network and your login"

_PAUSES = (0, 1, 2)  # a forge's git servers may be a moment behind its API


def require_on_remote(ctx: Context, record: Record, step: Step, commit: str) -> None:
    """Fetch the target. It has to have the commit that landed, or else all of our changes."""
    git = step.member.clone_git
    for seconds in _PAUSES:
        time.sleep(seconds)
        fetching.fetch(ctx, [record._replace(members=(step.member,))], CHECK_THE_NETWORK)
        tip = refs.commit_of(git, step.target)
        if not tip:
            break
        if refs.commit_of(git, commit) and commits.is_ancestor(git, commit, tip):
            return
        if merged.holds_all_of(git, step.work.tip, tip):
            return
    message = f"{refs.short(step.target)} does not have the changes that were to land"
    raise PolyError(message, "look at that branch on the remote")
