"""Cloning a team's repos at once: all of them, or none."""

import os
import tempfile
from collections.abc import Sequence
from contextlib import suppress

from gitpolytree import files, process
from gitpolytree.config.team_import import MissingRepo
from gitpolytree.errors import on_failure
from gitpolytree.git import remote
from gitpolytree.sets.context import Context

_HINT = "check the network and your login, or take that repo out of a copy of the file"


def clone_all(ctx: Context, missing: Sequence[MissingRepo]) -> None:
    """Each is cloned under a hidden name, so that a crash leaves no half of one in its place."""
    made_folders: list[str] = []
    drafts: list[str] = []
    try:
        calls = []
        for repo in missing:
            parent = os.path.dirname(repo.path)
            made_folders += [each for each in files.ancestors(parent) if not os.path.exists(each)]
            os.makedirs(parent, exist_ok=True)
            drafts.append(tempfile.mkdtemp(prefix=".poly-cloning-", dir=parent))
            calls.append(remote.clone(repo.name, repo.url, drafts[-1], "clone"))
        with on_failure("Nothing was cloned or written."):
            remote.require(calls, ctx.network_jobs, ctx.events, _HINT)
        with process.uninterrupted():
            for repo, draft in zip(missing, drafts, strict=True):
                os.rename(os.path.join(draft, "clone"), repo.path)
    finally:
        with process.uninterrupted():
            for draft in drafts:
                files.remove_tree(draft)
            for folder in sorted(made_folders, reverse=True):
                with suppress(OSError):  # it holds a clone now
                    os.rmdir(folder)
