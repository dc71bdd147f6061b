"""Commits with their patches, as `git log -p` shows them."""

from collections.abc import Sequence
from typing import IO

from gitpolytree.git import command
from gitpolytree.git.handle import Git


def write_patches(
    git: Git, out: IO[bytes], commit_ids: Sequence[str], *, prefix: str, colour: bool
) -> None:
    options = ["--no-walk=unsorted", "--patch", "--remerge-diff", "--no-ext-diff", "--no-relative"]
    options += ["--ignore-submodules=none", "--color=always" if colour else "--no-color"]
    options += [f"--src-prefix=a/{prefix}/", f"--dst-prefix=b/{prefix}/"]
    command.run(git, "log", *options, "--stdin", stdin=command.one_per_line(commit_ids), stdout=out)
