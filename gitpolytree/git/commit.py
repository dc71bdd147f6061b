"""Making commits."""

import os
from collections.abc import Sequence

from gitpolytree.git import command
from gitpolytree.git.handle import Git


def stage_everything(git: Git) -> None:
    command.run(git, "add", "--all")


def commit(git: Git, message: str | None, *, all_tracked: bool, amend: bool = False) -> None:
    """With no message, an amended commit keeps the one that it has."""
    options = ["--quiet", "--file=-" if message else "--no-edit"]
    if all_tracked:
        options.append("--all")
    if amend:
        options.append("--amend")
        git = git.with_settings("core.logAllRefUpdates=true")
    command.run(git, "commit", *options, stdin=(message or "").encode(errors="surrogateescape"))


def editor(git: Git) -> str:
    """The shell command with which git would edit a message."""
    return command.run(git, "var", "GIT_EDITOR").text


def as_comment(git: Git, words: str) -> str:
    """The lines with the user's comment character in front."""
    return command.run(git, "stripspace", "--comment-lines", stdin=os.fsencode(words)).text


def without_comments(git: Git, message: str) -> str:
    return command.run(git, "stripspace", "--strip-comments", stdin=os.fsencode(message)).text


def author_email(git: Git) -> str:
    """The address that a new commit would carry, or nothing if git cannot tell."""
    identity = command.attempt(git, "var", "GIT_AUTHOR_IDENT").text
    return identity.partition("<")[2].partition(">")[0]


def declared_submodules(git: Git) -> set[str]:
    """The paths that the worktree's .gitmodules gives a home to."""
    args = ("config", "-z", "--file", ".gitmodules", "--get-regexp", r"^submodule\..*\.path$")
    return {field.partition("\n")[2] for field in command.attempt(git, *args).fields}


def not_submodules(git: Git, repos: Sequence[str]) -> list[str]:
    """Those of these inner repos that .gitmodules does not know."""
    declared = declared_submodules(git) if repos else set()
    return [path for path in repos if path not in declared]
