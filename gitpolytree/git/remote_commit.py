"""Getting one commit that a submodule lacks, as `git submodule update` would."""

from gitpolytree.git import command, refs
from gitpolytree.git.handle import Git

_FETCH = ("fetch", "--quiet", "--no-recurse-submodules", "--no-write-fetch-head", "--no-auto-gc")


def obtain(submodule: Git, commit: str) -> bool:
    """Whether the submodule has the commit now."""
    # Its URL came from the repo, so git allows it only the protocols that are safe for those.
    git = submodule.with_env(GIT_PROTOCOL_FROM_USER="0")
    for words in ((), ("origin", commit)):
        if refs.commit_of(git, commit):
            return True
        command.attempt(git, *_FETCH, *words)
    return refs.commit_of(git, commit) is not None
