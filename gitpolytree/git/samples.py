"""Making the sample repos of `git poly demo`."""

from gitpolytree.git import command
from gitpolytree.git.handle import Git


def make_repo(git: Git, message: str, remote_path: str) -> None:
    """Commit the folder's files on main, and give the new repo a bare one as its origin."""
    command.run(git, "init", "--quiet", "--initial-branch=main")
    command.run(git, "add", "--all")
    command.run(git, "commit", "--quiet", "-m", message)
    command.run(git, "clone", "--quiet", "--bare", ".", remote_path)
    command.run(git, "remote", "add", "--fetch", "--master=main", "origin", remote_path)
