"""Asking for a commit message in the user's editor, as git does."""

import os
import sys
from collections.abc import Sequence

from gitpolytree import files, process, text
from gitpolytree.cli.console import Console
from gitpolytree.errors import PolyError, UsageError
from gitpolytree.git import commit as git_commit
from gitpolytree.git.handle import Git

_HELP = """

# Write the message for {members}.
# Lines that begin with # are left out, and an empty message commits nothing.
"""


def ask_for_message(console: Console, git: Git, path: str, members: Sequence[str]) -> str:
    """`path` keeps the text, so that it is offered again if the commit then fails."""
    has_terminal = console.interactive and sys.stdout.isatty()
    if console.json or not (has_terminal or os.environ.get("GIT_EDITOR")):
        raise UsageError("there is no terminal for an editor", "give the message with -m")

    earlier = _without_comments(files.read_text(path))
    files.write(path, earlier + _HELP.format(members=text.listing(members, 20)), mode=0o600)
    editor = git_commit.editor(git)
    with console.terminal():
        code = process.attach(["sh", "-c", f'{editor} "$@"', editor, path])
    if code:
        raise PolyError(f"the editor failed with exit code {code}", "give the message with -m")
    return _without_comments(files.read_text(path))


def _without_comments(content: str) -> str:
    lines = [line for line in content.splitlines() if not line.startswith("#")]
    return "\n".join(lines).strip()
