"""Asking for a commit message in the user's editor, as git does."""

import os
import sys
from collections.abc import Sequence

from gitpolytree import files, process, text
from gitpolytree.cli.console import Console
from gitpolytree.errors import PolyError, UsageError, on_failure
from gitpolytree.git import commit as git_commit
from gitpolytree.git.handle import Git, GitError

_HELP = """\
Write the message for {members}.
Lines that begin as this one does are left out, and an empty message commits nothing.
"""


def ask_for_message(console: Console, git: Git, path: str, members: Sequence[str]) -> str:
    """`path` keeps the text, so that it is offered again if the commit then fails."""
    has_terminal = console.interactive and sys.stdout.isatty()
    if console.json or not (has_terminal or os.environ.get("GIT_EDITOR")):
        raise UsageError("there is no terminal for an editor", "give the message with -m")

    earlier = git_commit.without_comments(git, files.read_text(path))
    comment = git_commit.as_comment(git, _HELP.format(members=text.listing(members, 20)))
    files.write(path, f"{earlier}\n\n{comment}\n", mode=0o600)
    with on_failure("Nothing was committed."):
        _edit(console, git, path)
    return git_commit.without_comments(git, files.read_text(path))


def _edit(console: Console, git: Git, path: str) -> None:
    try:
        editor = git_commit.editor(git)
    except GitError:
        raise UsageError("git knows no editor", "set core.editor, or give -m") from None
    with console.terminal():
        code = process.attach(["sh", "-c", f'{editor} "$@"', editor, path])
    if code:
        raise PolyError(f"the editor failed with exit code {code}", "give the message with -m")
