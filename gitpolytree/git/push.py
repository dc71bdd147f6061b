"""Pushing one branch. Only git's porcelain lines are read, as its other messages are translated."""

import re
from enum import StrEnum
from typing import NamedTuple

from gitpolytree.git import refs
from gitpolytree.git.handle import Git
from gitpolytree.git.remote import Answer, Call

_PORCELAIN_LINE = re.compile(r"^([ +*!=-])\t[^\t]*\t(.*)$", re.M)


class Flag(StrEnum):
    """What a push does to a ref, as git-push(1) writes it."""

    FAST_FORWARD = " "
    FORCED = "+"
    DELETED = "-"
    NEW = "*"
    REJECTED = "!"
    UP_TO_DATE = "="


class Destination(NamedTuple):
    remote: str  # a name or a URL
    branch: str
    is_url: bool


class RefUpdate(NamedTuple):
    flag: Flag
    summary: str

    @property
    def replaced_commit(self) -> str | None:
        """The remote's commit, if the update is forced."""
        found = refs.OBJECT_ID.search(self.summary) if self.flag is Flag.FORCED else None
        return found[0] if found else None


def _call(name: str, git: Git, source: str, to: Destination, step: str, *options: str) -> Call:
    """With an explicit refspec, push.default and the remote's own settings do not count."""
    git = git.with_settings("core.abbrev=no")
    if not to.is_url:
        git = git.with_settings(f"remote.{to.remote}.mirror=false")
    refspec = f"{source}:refs/heads/{to.branch}"
    args = ("push", "--porcelain", "--no-follow-tags", *options, "--", to.remote, refspec)
    return Call(name, git, to.remote, args, step)


def rehearse(name: str, git: Git, commit: str, to: Destination) -> Call:
    """A forced dry run. It proves the login, and names the commit that we would replace."""
    options = ("--dry-run", "--force", "--no-verify", "--recurse-submodules=no")
    return _call(name, git, commit, to, "checking", *options)


def send(name: str, git: Git, source: str, to: Destination, *, replacing: str | None) -> Call:
    """The push is forced only if the remote is still at exactly the commit we are `replacing`."""
    options = [f"--force-with-lease=refs/heads/{to.branch}:{replacing}"] if replacing else []
    return _call(name, git, source, to, "pushing", *options)


def updates(answer: Answer) -> list[RefUpdate]:
    """Empty if the remote was not reached, or a pre-push hook said no."""
    lines = _PORCELAIN_LINE.findall(answer.result.text)
    return [RefUpdate(Flag(flag), summary) for flag, summary in lines]


def was_answered(answer: Answer) -> bool:
    return bool(updates(answer))


def failure_text(answer: Answer) -> str:
    """What git, the remote and any hook said about a push that failed."""
    summaries = [update.summary for update in updates(answer)]
    return "\n".join([answer.result.err, *(summaries or answer.result.lines)])


def fetch_commits_only(name: str, clone: Git, to: Destination) -> Call:
    """Get a branch's commits so that we can look at them, without moving any ref."""
    options = ("--quiet", "--no-tags", "--refmap=", "--no-write-fetch-head", "--no-auto-gc")
    args = ("fetch", *options, "--no-recurse-submodules", "--", to.remote)
    return Call(name, clone, to.remote, (*args, f"refs/heads/{to.branch}"), "fetching")


def fetch_everything(name: str, git: Git) -> Call:
    """For a submodule: bring its remote branches up to date."""
    args = ("fetch", "--quiet", "--all", "--prune", "--no-prune-tags", "--no-recurse-submodules")
    return Call(name, git, "the submodule's remote", args, "fetching a submodule")


def list_remote_refs(name: str, git: Git) -> Call:
    return Call(name, git, "the submodule's remote", ("ls-remote", "--quiet"), "asking")


def ask_for_branch(name: str, git: Git, remote: str, branch: str) -> Call:
    """It succeeds only if the remote has the branch."""
    args = ("ls-remote", "--exit-code", "--", remote, f"refs/heads/{branch}")
    return Call(name, git, remote, args, "asking")
