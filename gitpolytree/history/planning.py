"""Deciding how each member catches up with its base or its remote branch. Nothing changes here."""

from collections.abc import Sequence

from gitpolytree import text
from gitpolytree.errors import RefusedError
from gitpolytree.git import commits, merging, refs
from gitpolytree.git.commits import Commit
from gitpolytree.history import (
    branch_log,
    choices,
    coming_back,
    divergence,
    in_the_way,
    merged,
    own_work,
    pushed_branch,
)
from gitpolytree.history.own_work_types import OwnWork, Progress
from gitpolytree.history.pushed_branch import PushedBranch, Relation
from gitpolytree.history.stopped_sync import FollowUp, Move, SyncAction
from gitpolytree.sets import member_state
from gitpolytree.sets.member_state import MemberState
from gitpolytree.sets.model import Member, Record
from gitpolytree.sets.repo_view import Base


def ready_state(record: Record, member: Member) -> MemberState:
    """The member's state, if it is clean and on its own branch."""
    state = member_state.read(record, member)
    state.require_no_operation()
    require_committed(record, state)
    state.require_own_branch()
    return state


def require_committed(record: Record, state: MemberState) -> None:
    if dirty := state.changes.tracked:
        commit = text.command("commit", "--set", record.name, "-a", "-m", "MESSAGE")
        message = f"uncommitted changes in {text.listing(dirty, 3)}"
        raise RefusedError(message, f"commit them first: {commit}")


def _no_move(member: Member, tip: str, onto: str, onto_ref: str) -> Move:
    return Move(
        name=member.name,
        branch=member.branch,
        action=SyncAction.CURRENT,
        before=tip,
        start=tip,
        onto=onto,
        onto_ref=onto_ref,
        old_base=member.base,
        old_base_commit=member.base_commit,
    )


def _checked(member: Member, move: Move, action: SyncAction, remarks: Sequence[str] = ()) -> Move:
    move = move._replace(action=action, remarks=tuple(remarks))
    in_the_way.refuse_for_move(member, move)
    return move


def _named(what: str, some: Sequence[Commit]) -> list[str]:
    """A remark that lists these commits, if there are any."""
    if not some:
        return []
    return [f"{what}:{commits.under_a_message(some)}"]


def _merged_away(branch: str, dropped: Sequence[Commit]) -> list[str]:
    return _named(
        f"{branch} does not have these now, so the merge takes their changes out, "
        "but they stay in the branch's history",
        dropped,
    )


def plan_pull_and_sync(
    record: Record, state: MemberState, *, merge: bool, new_base: Base | None = None
) -> Move:
    """The sync, or the pull that has to come before it. Either's refusals are raised now."""
    sync = plan_sync(record, state, merge=merge, new_base=new_base)
    work = own_work.compare_with_base(record, state.member, sync.before)
    if not work.pushed_tip:
        return sync
    pushed = pushed_branch.compare(record, state.member, work, work.pushed_tip)
    if work.progress is Progress.MERGED and not pushed_branch.goes_on(state.member, work, pushed):
        return sync
    has_news = pushed.relation is Relation.REMOTE_IS_NEWER and bool(
        pushed.leaving or pushed.withdrawn.commits
    )
    if not has_news and not pushed.withdrawn.copies_add_nothing:
        return sync
    return plan_pull(record, state)._replace(then=FollowUp(sync.onto_ref, sync.onto, merge=merge))


def plan_sync(
    record: Record, state: MemberState, *, merge: bool, new_base: Base | None = None
) -> Move:
    member, tip = state.member, state.changes.head or ""
    work = own_work.compare_with_base(record, member, tip)
    if new_base and new_base.ref != member.base:
        work = _against_new_base(record, member, work, new_base)
    elif work.base_is_gone:
        raise own_work.base_is_gone(record, member)

    choices.require_none_open(record, member, work)
    move = _no_move(member, tip, work.base, new_base.ref if new_base else member.base)
    if work.is_up_to_date:
        return move._replace(remarks=tuple(coming_back.warnings_about_own(record, member, work)))
    if work.progress is Progress.MERGED and work.commits:
        return move._replace(action=SyncAction.MERGED)

    move = move._replace(start=own_work.require_start(record, member, work))
    if member.reference:
        if work.commits:
            hint = f"keep them first: {text.git_command(member.path, 'branch', 'NAME')}"
            raise RefusedError("the reference has commits of its own", hint)
        return _checked(member, move, SyncAction.CHECKOUT)

    base_name = refs.short(move.onto_ref)
    purged = own_work.purged(member, work)
    reason = None if merge else _reason_to_merge(member, work, must_purge=bool(purged))
    if not (merge or reason) or not work.commits:
        remarks = _named(
            "left out, as they came from the base and are not yours; "
            f"{base_name} has them in another form, or not at all",
            purged,
        )
        remarks += _named(f"already in {base_name}", work.landed)
        remarks += coming_back.warnings_about_own(record, member, work)
        return _checked(member, move, SyncAction.REBASE, remarks)

    remarks = [f"merged and not rebased, because {reason}"] if reason else []
    remarks += _merged_away(base_name, purged)
    remarks += coming_back.warnings_about_own(record, member, work)
    return _checked(member, move, SyncAction.MERGE, remarks)


def _against_new_base(record: Record, member: Member, work: OwnWork, base: Base) -> OwnWork:
    """As with `git rebase --onto`, what came from the old base is not the member's own."""
    old_start = commits.merge_base(member.clone_git, work.tip, work.base) if work.base else None
    if work.dropped:
        old_start = work.dropped[-1].id
    rebased = member._replace(base=base.ref, base_commit=old_start or "")
    return own_work.compare_with_base(record, rebased, work.tip)


def _reason_to_merge(member: Member, work: OwnWork, *, must_purge: bool) -> str | None:
    """Why rebasing would lose something or pull the ground from under someone, if it would.

    Only a rebase gets commits that the base has purged out of the branch, so then less counts.
    """
    merges = [commit.id for commit in work.commits if commit.is_merge]
    # A rebase starts after one commit, so it would replay a second line of dropped ones.
    can_purge = must_purge and len(divergence.newest_of_each_line(work.dropped)) == 1
    if merges and (not can_purge or merging.have_edits(member.git, merges)):
        return "it has merged before"
    if _has_commits_of(member, work.commits, member.default_branch):
        return f"it holds commits of {refs.short(member.default_branch)}"

    elsewhere = pushed_branch.pushed_from_elsewhere(member)
    shared = [commit for commit in work.commits if commit.id in elsewhere]
    if shared and not must_purge:
        return "it holds commits that others pushed"
    if work.pushed_tip:
        unpushed = commits.between(member.clone_git, [work.tip], [work.pushed_tip, work.base])
        shared += [commit for commit in work.commits if commit not in unpushed]
    if pushed_branch.by_other_people(member, shared):
        return "it holds commits that others pushed"
    return None


def _has_commits_of(member: Member, own: Sequence[Commit], ref: str) -> bool:
    if not own or not ref:
        return False
    not_there = {commit.id for commit in commits.between(member.clone_git, [own[-1].id], [ref])}
    return any(commit.id not in not_there for commit in own)


def plan_pull(record: Record, state: MemberState) -> Move:
    """Put the commits that are not pushed on top of the remote's branch."""
    member, tip = state.member, state.changes.head or ""
    work = own_work.compare_with_base(record, member, tip)
    ref, theirs = member.tracking_ref or "", work.pushed_tip
    move = _no_move(member, tip, theirs or tip, ref)._replace(is_pull=True)
    if not theirs:
        return move

    pushed = pushed_branch.compare(record, member, work, theirs)
    if pushed.relation is Relation.REWRITTEN_AND_NEWER:
        raise RefusedError(
            f"it was rewritten here, so pulling would bring its old commits back from "
            f"{refs.short(ref)}",
            f"take only the new ones: {pick_command(member, pushed.incoming)}",
        )
    if pushed.relation is Relation.REWRITTEN_ON_BOTH_SIDES:
        return _in_place_of_our_copies(record, member, move, pushed)
    if pushed.relation is Relation.LACKS_PUSHED_COMMITS and not pushed.ahead:
        # The branch was only reset to an earlier commit, so this merge is a fast-forward.
        return _checked(member, move, SyncAction.MERGE)
    if pushed.relation is not Relation.REMOTE_IS_NEWER:
        return move

    split = divergence_from_pushed(member, tip, theirs)
    if not split.start:
        message = f"it has no history in common with {refs.short(ref)}"
        raise RefusedError(message, "give this branch another name: git poly rename NEW")
    move = move._replace(start=split.start)
    has_merged = any(commit.is_merge for commit in split.own)
    if has_merged or _has_commits_of(member, split.own, member.base):
        return _merge_of_pushed(member, work, move, split.dropped)

    remarks = _named(f"left out, as {refs.short(ref)} does not have them now", split.dropped)
    if work.dropped and not work.stray and work.dropped[-1] in split.own:
        # The remote's branch is rid of them already, and a rebase would make them our own.
        move = move._replace(start=work.dropped[-1].id)
        remarks += _named(f"left out, as {refs.short(member.base)} has dropped them", work.dropped)
    return _checked(member, move, SyncAction.REBASE, remarks)


def _merge_of_pushed(member: Member, work: OwnWork, move: Move, dropped: Sequence[Commit]) -> Move:
    """It takes out what the remote's branch has dropped, which must never be the base's work."""
    git, name = member.clone_git, refs.short(move.onto_ref)
    not_of_base = commits.between(git, [work.tip], [work.base]) if dropped else []
    of_base = [commit for commit in dropped if commit not in not_of_base]
    if of_base and not merged.holds_all_of(git, of_base[-1].id, move.onto):
        merge = text.git_command(member.path, "merge", name)
        raise RefusedError(
            f"{name} was moved off {refs.short(member.base)}, and a pull would undo that "
            "branch's work",
            f"to keep all that both have: {merge}",
        )
    return _checked(member, move, SyncAction.MERGE, _merged_away(name, dropped))


def _in_place_of_our_copies(
    record: Record, member: Member, move: Move, pushed: PushedBranch
) -> Move:
    """Ours only moved to a newer base, which a sync can do again, so the remote's rewrite wins."""
    withdrawn, name = pushed.withdrawn, refs.short(move.onto_ref)
    if not withdrawn.last_copy or not withdrawn.copies_add_nothing:
        message = f"the same commits were rewritten here and on {name}"
        raise RefusedError(message, choices.after_both_rewrote(record, member, pushed))
    remarks = _named(f"left out, as {name} does not have them now", withdrawn.commits)
    return _checked(member, move._replace(start=withdrawn.last_copy), SyncAction.REBASE, remarks)


def divergence_from_pushed(member: Member, tip: str, theirs: str) -> divergence.Divergence:
    earlier = branch_log.former_tips(member.clone_git, member.tracking_ref or "")
    return divergence.find(member.clone_git, tip, theirs, earlier)


def pull_keeps_everything(member: Member, tip: str, theirs: str, pushed: PushedBranch) -> bool:
    """False if someone has forced the remote's branch, and dropped commits that we still have."""
    git = member.clone_git
    dropped = pushed.withdrawn.commits or divergence_from_pushed(member, tip, theirs).dropped
    if not dropped:
        return True
    if pushed_branch.have_new_forms(dropped, commits.between(git, [theirs], [tip, dropped[-1].id])):
        return True
    return merged.holds_all_of(git, dropped[-1].id, theirs)


def pick_command(member: Member, some: Sequence[Commit]) -> str:
    names = [commit.id[:12] for commit in some if not commit.is_merge]
    return text.git_command(member.path, "cherry-pick", "--keep-redundant-commits", *names)
