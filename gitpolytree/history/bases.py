"""Keeping a member's base and default branch true as the remote changes."""

from gitpolytree import parallel
from gitpolytree.git import refs
from gitpolytree.history import last_seen, merged, own_work, renamed_parents
from gitpolytree.sets import default_branches
from gitpolytree.sets.context import Context
from gitpolytree.sets.model import Health, Member, Record


def follow(ctx: Context, record: Record) -> Record:
    """A base that is gone gives way to the default branch, but only if its content is there."""
    members = [_with_present_default(ctx, member) for member in record.members]
    record = record.with_members(*members)
    on_other_bases = [
        member
        for member in members
        if member.base.startswith("refs/")
        and member.default_branch not in ("", member.base)
        and member.health() is Health.OK
    ]
    followed = parallel.run_all(lambda each: _follow(record, each), on_other_bases, ctx.jobs)
    return record.with_members(*followed)


def _with_present_default(ctx: Context, member: Member) -> Member:
    if not member.remote:
        return member
    branch = default_branches.remembered(ctx.store, member.clone, member.remote)
    ref = f"refs/remotes/{member.remote}/{branch}"
    if not branch or ref == member.default_branch or member.health() is not Health.OK:
        return member
    return member._replace(default_branch=ref) if refs.commit_of(member.clone_git, ref) else member


def _follow(record: Record, member: Member) -> Member:
    member = renamed_parents.follow(record, member)
    git = member.clone_git
    known = refs.exactly(git, [member.base, member.default_branch])
    default = known.get(member.default_branch)
    if not default:
        return member
    if member.base in known:
        # A stack's parent keeps its branch here until it is pruned, but is done once it is merged.
        is_parent = record.parent and member.base.startswith("refs/heads/")
        if not is_parent or not merged.holds_all_of(git, known[member.base], default):
            return member

    tip = refs.branch_tip(git, member.branch) if member.branch else None
    work = own_work.compare_with_base(record, member, tip) if tip else None
    built_on = work.start if work and work.start else member.base_commit
    # The base may have been amended before it was merged, so its last state counts too.
    seen = last_seen.read(record, member)
    latest = known.get(member.base) or seen.tips.get(member.base)
    for commit in (latest, built_on):
        if commit and refs.commit_of(git, commit) and merged.holds_all_of(git, commit, default):
            followed = member._replace(base=member.default_branch, base_commit=built_on)
            # What the old base once had is not the member's own under the new one either.
            once_in_base = seen.once_in_base(member)
            last_seen.note(
                record, followed, {}, {followed.base: [member.base_commit, *once_in_base]}
            )
            return followed
    return member
