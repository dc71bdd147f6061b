"""Asking a remote which branches it has, without fetching them."""

from gitpolytree.git.handle import Git
from gitpolytree.git.remote import Answer, Call


def ask(name: str, clone: Git, remote: str) -> Call:
    return Call(name, clone, remote, ("ls-remote", "--heads", "--", remote), "asking")


def names(answer: Answer) -> list[str]:
    return [line.partition("\trefs/heads/")[2] for line in answer.result.lines]
