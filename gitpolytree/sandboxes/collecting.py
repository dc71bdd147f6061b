"""Bringing a box's work back to the clone, without letting it choose what moves or runs."""

import itertools
import os
from os.path import join

from gitpolytree import files, process, text
from gitpolytree.errors import PolyError
from gitpolytree.events import Events
from gitpolytree.git import layout, refs
from gitpolytree.git.merged import SANDBOX_REFLOG
from gitpolytree.git.run import NO_HOOKS, attempt, git
from gitpolytree.model import Member
from gitpolytree.sandboxes import confined, private_git
from gitpolytree.sandboxes.private_git import Synced


def nested_repos(worktree: str) -> list[str]:
    """The folders below the top that have a `.git`, whose config git would obey there."""
    found = process.run(["find", ".", "-iname", ".git", "-prune", "-print0"], cwd=worktree)
    if found.code and "No such file" not in found.err:
        # A folder that cannot be listed could hide one.
        process.run(["chmod", "-R", "u+rX", "."], cwd=worktree)
        found = process.run(["find", ".", "-iname", ".git", "-prune", "-print0"], cwd=worktree)
    return [path[2:] for path in found.fields if path != "./.git"]


def _disarm(member: Member, synced: Synced, events: Events) -> None:
    for path in nested_repos(member.path):
        if path not in synced.repos:
            name = f".git-from-sandbox-{os.urandom(3).hex()}"
            with files.writable(os.path.dirname(join(member.path, path))):
                confined.set_aside(member.path, path, name)
            # Its files must not be committed, and it must not pass for a bare repo either.
            folder = join(os.path.dirname(path), name)
            confined.set_aside(member.path, f"{folder}/HEAD", "HEAD.disabled")
            if files.is_folder(join(member.path, folder)):
                confined.write(member.path, f"{folder}/.gitignore", "*\n")
            events.warn(
                f"{member.name}: the sandbox made a nested repo, "
                f"whose config git here would obey; {path} is now {name}"
            )


def _adds_gitlinks(clone: str, old: str, new: str) -> bool:
    commits = git(clone, "rev-list", f"{old}..{new}", "--").out + f"{new} {old}\n".encode()
    raw = git(
        clone,
        "diff-tree",
        "--stdin",
        "-r",
        "-m",
        "--root",
        "--ignore-submodules=none",
        stdin=commits,
    ).text
    return any(
        line[8:14] == "160000" != line[1:7] for line in raw.split("\n") if line.startswith(":")
    )


def _is_free(member: Member, branch: str) -> bool:
    """A name that hides no branch, tag or remote of the clone."""
    first = branch.split("/")[0]
    known = refs.read(
        member.source,
        [
            f"refs/heads/{first}",
            f"refs/tags/{branch}",
            f"refs/remotes/{first}",
            f"refs/remotes/*/{branch}",
        ],
    )[0]
    mine = f"refs/heads/{branch}"
    clashes = (
        r
        for r in known
        if not r.startswith("refs/heads/") or files.is_within(r, mine) or files.is_within(mine, r)
    )
    return (
        first not in ("refs", "heads", "tags", "remotes")
        and not refs.OBJECT_ID.fullmatch(branch)
        and not any(clashes)
    )


def _keep_aside(member: Member, synced: Synced, commit: str, why: str, events: Events) -> Synced:
    clone = member.source
    side, old = synced.side, synced.saved
    if (
        not side
        or refs.commit_of(clone, f"refs/heads/{side}") != old
        or not refs.is_ancestor(clone, old, commit)
    ):
        stem = f"{member.branch}-sandbox"
        names = itertools.chain([stem], (f"{stem}-{n}" for n in range(2, 100)))
        side, old = (
            next((name for name in names if _is_free(member, name)), f"sandbox-{commit[:12]}"),
            "",
        )
    refs.move(clone, f"refs/heads/{side}", commit, old, SANDBOX_REFLOG)
    merge = text.git_command(member.path, "merge", side)
    events.warn(
        f"{member.name}: {why}, so the sandbox's commits are on the branch '{side}'; "
        f"to join them: {merge}"
    )
    return synced._replace(saved=commit, side=side)


def _follow_rename(member: Member, synced: Synced, name: str, events: Events) -> Synced:
    branch = layout.current_branch(member.path)
    if branch != synced.branch or refs.is_base_branch(member, branch):
        return synced
    if not _is_free(member, name):
        events.warn(
            f"{member.name}: the sandbox renamed its branch to '{name}', which is taken here; "
            "it keeps its name"
        )
        return synced
    with layout.repo_lock(member.source):
        git(member.path, "branch", "-m", "--", synced.branch or "", name)
    return synced._replace(branch=name)


def _bring_branch(
    member: Member, folder: str, synced: Synced, tip: str, running: bool, events: Events
) -> Synced:
    clone, worktree = member.source, member.path
    private_git.import_commit(clone, folder, tip, [synced.head, member.base])
    if running and _adds_gitlinks(clone, synced.head, tip):
        events.note(
            f"{member.name}: the sandbox's commits add a submodule, "
            "so they come back when its agent exits"
        )
        return synced
    here, branch = refs.commit_of(worktree, "HEAD") or "", layout.current_branch(worktree)
    renamed_here = (
        branch and synced.branch and not refs.commit_of(clone, f"refs/heads/{synced.branch}")
    )
    elsewhere = branch != synced.branch and not renamed_here
    if elsewhere or refs.is_base_branch(member, branch) or layout.operation_in(worktree):
        return _keep_aside(member, synced, tip, "the worktree is not on the set's branch", events)
    if here != synced.head and refs.is_ancestor(clone, tip, here):
        return synced._replace(head=tip)
    if here != synced.head and not refs.is_ancestor(clone, here, tip):
        return _keep_aside(
            member, synced, tip, "commits were made both here and in the sandbox", events
        )
    # The files are already there. The index follows, and keeps what was staged here.
    if attempt(
        worktree, *NO_HOOKS, "read-tree", "-m", "-i", "--no-recurse-submodules", here, tip
    ).code:
        return _keep_aside(member, synced, tip, "changes staged here touch the same files", events)
    refs.move(worktree, "HEAD", tip, here, SANDBOX_REFLOG)
    attempt(worktree, *NO_HOOKS, "update-index", "-q", "--ignore-submodules", "--refresh")
    return synced._replace(head=tip)


def collect(member: Member, folder: str, running: bool, events: Events) -> None:
    """`running` says that an agent may still be at work in the box."""
    private = join(folder, "git")
    with files.lock(folder):
        synced = private_git.load(folder)
        if not synced:
            return
        if synced.open:
            _disarm(member, synced, events)
            synced = synced._replace(open=running)
        on, at = private_git.head(private)
        tip = private_git.branch_tip(private, synced.branch) if synced.branch else at
        renamed = on if synced.branch and not tip else None
        tip = tip or at
        try:
            if not tip:
                raise PolyError("its git folder is damaged")
            if tip not in (synced.head, synced.saved):
                synced = _bring_branch(member, folder, synced, tip, running, events)
            if renamed and synced.head == tip:
                synced = _follow_rename(member, synced, renamed, events)
            if (
                at
                and at not in (tip, synced.saved)
                and not running
                and not layout.operation(private, unsafe=True)
            ):
                private_git.import_commit(member.source, folder, at, [synced.head, member.base])
                if refs.has_commits(member.source, at, "--not", "--branches", "--remotes"):
                    synced = _keep_aside(
                        member, synced, at, "the agent left the set's branch", events
                    )
        except (PolyError, OSError) as error:
            hint = f"they are kept in {private}; `git poly rm --force` takes that to the trash too"
            raise PolyError(
                f"the sandbox's commits could not be brought back: {error}", hint
            ) from None
        finally:
            private_git.save(folder, synced)
