"""Refreshing what sets know of their remotes: the bases, the pushed branches and the default."""

from collections.abc import Sequence

from gitpolytree import parallel
from gitpolytree.git import layout, refs, remote
from gitpolytree.history import bases, branch_log, last_seen
from gitpolytree.sets import default_branches, member_state
from gitpolytree.sets.context import Context
from gitpolytree.sets.model import Member, Record


def fetch(ctx: Context, records: Sequence[Record], hint: str) -> list[Record]:
    """One fetch for each clone and remote. Returns the records, with their bases followed."""
    records = [member_state.follow_renames(record) for record in records]
    pairs = [
        (record, member)
        for record in records
        for member in record.members
        if layout.git_dir(member.clone)
    ]
    parallel.run_all(lambda pair: _note_present_tips(*pair), pairs, ctx.jobs)

    members = [member for _, member in pairs]
    with_remote = {(member.clone, member.remote): member for member in members if member.remote}
    due = [
        member
        for member in with_remote.values()
        if default_branches.is_due(ctx.store, member.clone, member.remote or "")
    ]
    changed = _ask_and_fetch(ctx, due, _fetch_calls(ctx, members), hint)

    # A default branch that has just vanished was renamed, which cannot wait for a day.
    others = [member for member in with_remote.values() if member not in due]
    vanished = parallel.run_all(_default_has_vanished, others, ctx.jobs)
    asking = [member for member, is_gone in zip(others, vanished, strict=True) if is_gone]
    changed += _ask_and_fetch(ctx, asking, [], hint)

    remote.require(_fetch_calls(ctx, changed), ctx.network_jobs, ctx.events, hint)
    return [bases.follow(ctx, record) for record in records]


def _note_present_tips(record: Record, member: Member) -> None:
    watched = [member.tracking_ref or ""]
    former_tips = {member.tracking_ref or "": branch_log.forced_away_by_others(member)}
    if member.base != member.default_branch:
        watched.append(member.base)
        former_tips[member.base] = branch_log.former_tips(member.clone_git, member.base)
    wanted = [ref for ref in watched if ref.startswith("refs/remotes/")]
    last_seen.note(record, member, refs.exactly(member.clone_git, wanted), former_tips)


def _default_has_vanished(member: Member) -> bool:
    default = member.default_branch
    return default.startswith("refs/remotes/") and not refs.exactly(member.clone_git, [default])


def _ask_and_fetch(
    ctx: Context, asking: Sequence[Member], fetches: list[remote.Call], hint: str
) -> list[Member]:
    """Both at once. Returns the members whose remote has named another default branch."""
    questions = [
        remote.ask_default_branch(member.name, member.clone_git, member.remote or "")
        for member in asking
    ]
    answers = remote.require([*questions, *fetches], ctx.network_jobs, ctx.events, hint)

    changed = []
    for member, answer in zip(asking, answers, strict=False):
        branch = remote.default_branch(answer)
        default_branches.remember(ctx.store, member.clone, answer.call.remote, branch)
        if branch and not member.is_default_branch(branch):
            changed.append(member._replace(default_branch=f"refs/remotes/{member.remote}/{branch}"))
    return changed


def _fetch_calls(ctx: Context, members: Sequence[Member]) -> list[remote.Call]:
    refspecs: dict[tuple[str, str], list[str]] = {}
    first_member: dict[str, Member] = {}
    for member in members:
        first_member.setdefault(member.clone, member)
        for name, ref in _wanted_refs(ctx, member):
            prefix = f"refs/remotes/{name}/"
            if name and ref.startswith(prefix):
                refspec = remote.refspec_if_present(name, ref.removeprefix(prefix))
                refspecs.setdefault((member.clone, name), []).append(refspec)

    return [
        remote.fetch(first_member[clone].name, first_member[clone].clone_git, name, wanted)
        for (clone, name), wanted in refspecs.items()
    ]


def _wanted_refs(ctx: Context, member: Member) -> list[tuple[str | None, str]]:
    """Each with the remote that it comes from."""
    wanted = [
        (member.remote, member.base),
        (member.remote, member.default_branch),
        (member.push_remote, member.tracking_ref or ""),
    ]
    if member.base.startswith("refs/heads/") and not member.pushes_to_url:
        # In a stack, this shows whether the set below has been rewritten elsewhere.
        pushed_base = f"refs/remotes/{member.push_remote}/{refs.short(member.base)}"
        wanted.append((member.push_remote, pushed_base))
    if member.remote:
        default = default_branches.remembered(ctx.store, member.clone, member.remote)
        if default:
            wanted.append((member.remote, f"refs/remotes/{member.remote}/{default}"))
    return wanted
