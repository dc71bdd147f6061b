"""What must not be committed or pushed: our copies of secrets, and submodule links that dangle."""

import os
from collections.abc import Sequence

from gitpolytree import text
from gitpolytree.errors import RefusedError
from gitpolytree.git import commits, layout, push, refs, remote, trees
from gitpolytree.git.commits import Commit
from gitpolytree.git.handle import Git
from gitpolytree.git.trees import TreeEntry
from gitpolytree.history import coming_back, copied_secrets, own_work, parents
from gitpolytree.history.overview import MemberOverview
from gitpolytree.history.own_work_types import OwnWork
from gitpolytree.sets import inner_repos, placed_files
from gitpolytree.sets.context import Context
from gitpolytree.sets.model import Member, Record


def check_commits(ctx: Context, record: Record, member: Member, work: OwnWork) -> None:
    """Refuse if the commits that the remote lacks hold something that must not be published."""
    _refuse_dropped(ctx, record, member, work)
    for warning in coming_back.warnings_about_own(record, member, work):
        ctx.warn_once(f"{member.name}: {warning}")

    unpushed = _unpushed(member, work)
    written = _written_by(member, unpushed)
    if secrets := copied_secrets.among(ctx, record, member, written):
        start = unpushed[0].parents[0][:12] if unpushed[0].parents else "--root"
        redo = text.git_command(member.path, "rebase", "-i", start)
        raise RefusedError(
            f"its commits hold {text.listing(secrets)}, which git poly put there and which may "
            "be secret",
            f"take it out of each commit with `git rm --cached`, in: {redo}\n"
            "or, if it is meant to be published, push with plain git",
        )

    links: dict[str, list[str]] = {}
    for path, entry in written:
        if entry.mode == trees.SUBMODULE_MODE:
            links.setdefault(path, []).append(entry.object_id)
    for path, commit_ids in links.items():
        _check_submodule(ctx, member, path, commit_ids)


def _refuse_dropped(ctx: Context, record: Record, member: Member, work: OwnWork) -> None:
    def refusal(ref: str, dropped: Sequence[Commit], hint: str) -> RefusedError:
        listed = commits.under_a_message(dropped)
        message = f"{refs.short(ref)} has dropped commits that this would push:{listed}"
        return RefusedError(message, hint)

    if purged := own_work.purged(member, work):
        sync = text.command("sync", record.name)
        raise refusal(member.base, purged, f"take them out first: {sync}")
    if below := parents.with_dropped_commits(ctx, record, member, work):
        hint = f"take them out of '{below.parent.name}' first; begin with: {below.command}"
        raise refusal(below.ref, below.commits, hint)


def _unpushed(member: Member, work: OwnWork) -> list[Commit]:
    return copied_secrets.unpublished(member, work.tip, work.pushed_tip)


def _written_by(member: Member, some: Sequence[Commit]) -> list[tuple[str, TreeEntry]]:
    groups = trees.changes_by_commit(member.git, [commit.id for commit in some])
    return [(path, change.new) for group in groups for path, change in group.items() if change.new]


def secrets_on_the_way(ctx: Context, record: Record, row: MemberOverview) -> list[str]:
    """The possible secrets that are staged, or in commits that the remote lacks."""
    member, entries = row.member, row.state.changes.staged_entries
    if not placed_files.listed(record.paths.member(member.name)):
        return []
    if row.is_unpushed:
        entries += _written_by(member, _unpushed(member, row.work))
    return copied_secrets.among(ctx, record, member, entries) if entries else []


def _check_submodule(ctx: Context, member: Member, path: str, commit_ids: list[str]) -> None:
    folder = os.path.join(member.path, path)
    if not layout.git_dir(folder):
        return  # it is not checked out, so no commit was made in it here
    inner_repos.refuse_undeclared(member, [path])

    git = Git(folder, hooks=False)
    known_here = [name for name in dict.fromkeys(commit_ids) if refs.commit_of(git, name)]
    if not any(commits.is_unpushed(git, name) for name in known_here):
        return
    # What we know of its remote may be old, and a tag there is as good as a branch.
    calls = [push.fetch_everything(member.name, git), push.list_remote_refs(member.name, git)]
    listing = remote.run_calls(calls, 1, ctx.events)[1]
    advertised = refs.OBJECT_ID.findall(listing.result.text)
    on_no_branch = [name for name in known_here if commits.is_unpushed(git, name)]
    unpushed = commits.between(git, on_no_branch, advertised)
    if unpushed:
        last = unpushed[-1].id
        send = text.git_command(folder, "push", "origin", f"{last[:12]}:refs/heads/{member.branch}")
        raise RefusedError(
            f"the submodule {path} is at {last[:7]}, which nobody else can fetch",
            f"push that commit first: {send}",
        )
