"""Making commits."""

from gitpolytree.git import command
from gitpolytree.git.handle import Git


def stage_everything(git: Git) -> None:
    command.run(git, "add", "--all")


def commit(git: Git, message: str, *, all_tracked: bool) -> None:
    options = ["--quiet", "--file=-"]
    if all_tracked:
        options.append("--all")
    command.run(git, "commit", *options, stdin=message.encode(errors="surrogateescape"))


def author_email(git: Git) -> str:
    """The address that a new commit would carry, or nothing if git cannot tell."""
    identity = command.attempt(git, "var", "GIT_AUTHOR_IDENT").text
    return identity.partition("<")[2].partition(">")[0]


def declared_submodules(git: Git) -> set[str]:
    """The paths that the worktree's .gitmodules gives a home to."""
    args = ("config", "-z", "--file", ".gitmodules", "--get-regexp", r"^submodule\..*\.path$")
    return {field.partition("\n")[2] for field in command.attempt(git, *args).fields}
