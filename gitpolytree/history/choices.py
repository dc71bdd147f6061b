"""States of a branch that a sync cannot settle by itself, and the commands that do."""

from gitpolytree import text
from gitpolytree.errors import RefusedError
from gitpolytree.git import merging, refs
from gitpolytree.history.own_work_types import OwnWork
from gitpolytree.history.pushed_branch import PushedBranch
from gitpolytree.sets.model import Member, Record


def require_none_open(record: Record, member: Member, work: OwnWork) -> None:
    base = refs.short(member.base)
    if work.merged_form:
        commit = text.command("commit", "--set", record.name, "-m", "MESSAGE")
        stage = stage_difference(member, work.merged_form)
        raise RefusedError(
            f"it was amended after {base} took it as {work.merged_form[:7]}, "
            "and a sync could undo the amend",
            f"stage all that has changed since, later commits too: {stage}\n"
            f"and make that one commit: {commit}",
        )
    if work.stray:
        raise RefusedError(
            f"{base} has dropped {work.stray[-1]}, which a rebase has put among your commits",
            f"take it out: {take_out_stray(member, work)}",
        )


def stage_difference(member: Member, merged_form: str) -> str:
    """This changes no file."""
    return text.git_command(member.path, "reset", "--soft", merged_form[:12])


def take_out_stray(member: Member, work: OwnWork) -> str:
    stray = work.stray[-1]
    merges = [commit.id for commit in work.commits if commit.is_merge]
    if merges and merging.have_edits(member.git, merges):  # a rebase would lose those edits
        words = ("--no-edit", "--no-reference", stray.id[:12])
        return text.git_command(member.path, "revert", *words)
    without_it = ("--onto", stray.parents[0][:12], stray.id[:12])
    return text.git_command(member.path, "rebase", "--rebase-merges", *without_it)


def compare_rewrites(member: Member) -> str:
    return text.git_command(member.path, "range-diff", f"HEAD...{member.tracking_ref}")


def after_both_rewrote(record: Record, member: Member, pushed: PushedBranch) -> str:
    """A hint."""
    if pushed.withdrawn.copies_add_nothing:
        return f"take theirs, and bring it up to date: {text.command('sync', record.name)}"
    last_copy = (pushed.withdrawn.last_copy or "")[:12]
    take = text.git_command(member.path, "rebase", "--onto", member.tracking_ref or "", last_copy)
    force = text.command("push", record.name, "-r", member.name, "--force-with-lease")
    return (
        f"compare the two: {compare_rewrites(member)}\n"
        f"to keep theirs, with your later commits on top: {take}\n"
        f"to keep yours, and put back whatever they took out: {force}"
    )
