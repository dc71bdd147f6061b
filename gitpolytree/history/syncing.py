"""Carrying out the moves of a sync or a pull.

Git runs first, in every member. Then each member is settled by looking at it: it is proved and
done, or it stays at its conflict, or it is put back. A crash is settled in the very same way.
"""

from collections.abc import Mapping, Sequence
from typing import NamedTuple

from gitpolytree import parallel, process, temporary, text
from gitpolytree.errors import EXPECTED, PolyError, explain, on_failure
from gitpolytree.git import commits, head, rebase, refs, status
from gitpolytree.git.handle import Git
from gitpolytree.history import (
    branch_log,
    divergence,
    endings,
    in_the_way,
    proof,
    returning,
    right_to_force,
    stopped_sync,
)
from gitpolytree.history.endings import Ending, Settled
from gitpolytree.history.returning import Return
from gitpolytree.history.right_to_force import Rewrite
from gitpolytree.history.stopped_sync import Move, SyncAction, member_of
from gitpolytree.launch import sandbox_hooks
from gitpolytree.process import Completed
from gitpolytree.sets import describe, journal, readonly
from gitpolytree.sets.checkpoints import comparing, converted, log, saving
from gitpolytree.sets.checkpoints.saving import Saved
from gitpolytree.sets.checkpoints.snapshot import Snapshot
from gitpolytree.sets.context import Context
from gitpolytree.sets.model import Health, Member, Record
from gitpolytree.sets.stored import Json

_KILLED = 128  # exit codes above this one mean death by a signal


class SyncResult(NamedTuple):
    record: Record
    moves: list[Move]
    conflicts: Mapping[str, list[str]]  # by member
    failure: PolyError | None = None


def as_json(result: SyncResult) -> Json:
    repos = {
        move.name: {
            "action": move.action,
            "before": move.before,
            "after": move.after,
            "conflicts": result.conflicts.get(move.name, []),
            "remarks": list(move.remarks),
        }
        for move in result.moves
    }
    return describe.one_set(result.record, repos)


def start(ctx: Context, record: Record, moves: list[Move], reason: str) -> SyncResult:
    """Begin planned moves. `reason` names the command. The caller holds the set's lock."""
    by_name = {move.name: move for move in moves}
    due = [move.name for move in moves if move.is_due]
    if not due:
        return SyncResult(save_progress(ctx, record, moves, by_name), moves, {})
    with on_failure("Nothing was changed."):
        before = saving.take(ctx, record, reason)
    return carry_out(ctx, record, moves, before, due)


def carry_out(
    ctx: Context, record: Record, moves: list[Move], before: Saved, names: Sequence[str]
) -> SyncResult:
    """Run git in the named members. The caller holds the set's lock and has taken `before`."""
    entry = journal.Syncing(record, before.id, list(names))
    due = [move for move in moves if move.name in names]
    outcomes: dict[str, Completed] = {}
    stop: PolyError | None = None

    def run(move: Move) -> None:
        member = member_of(record, move)
        running_hooks = sandbox_hooks.git_running_hooks(ctx, record, member)
        with ctx.events.step(move.name, "syncing"), running_hooks as git:
            outcomes[move.name] = _run_git(ctx, git, member, move)

    members = [member_of(record, move) for move in due]
    try:
        with temporary.spare_room(returning.folders_to_write(ctx, members)):
            stopped_sync.save(record, moves)
            journal.begin(ctx.store, entry)
            signs = any(config.git_flag("commit.gpgsign") for config in ctx.configs_of(members))
            parallel.run_all(run, due, 1 if signs else ctx.jobs)  # a key may ask its passphrase
    except (*EXPECTED, KeyboardInterrupt) as error:
        stop = explain(error)
    if stop and not ctx.store.is_changing(record.key):
        raise stop.with_outcome("Nothing was changed.")

    with process.uninterrupted():
        try:
            record, moves, settled = _settle_all(ctx, entry, moves, outcomes)
        except EXPECTED as error:
            later = "The sync could not be cleared up yet; after that is fixed, run: "
            raise explain(error).with_outcome(f"{later}git poly doctor --fix") from None
        journal.end(ctx.store, record)

    conflicts = {each.name: list(each.conflicts) for each in settled if each.conflicts}
    return SyncResult(record, moves, conflicts, endings.failure(record, settled, outcomes, stop))


def recover(ctx: Context, entry: journal.Syncing) -> str:
    moves = stopped_sync.load(entry.record)
    _, _, settled = _settle_all(ctx, entry, moves, outcomes={})
    put_back = [each.name for each in settled if each.ending is Ending.PUT_BACK]
    if not put_back:
        return "finished an interrupted sync"
    return (
        f"rolled back an interrupted sync in {text.listing(put_back)}; "
        "`git poly undo --list` has the set as it was found"
    )


def _run_git(ctx: Context, git: Git, member: Member, move: Move) -> Completed:
    if operation := head.operation_in(member.path):
        return rebase.resume(git, operation)
    if proof.find_result(member, move):  # the user has finished it with plain git
        return Completed(0, b"", "")
    if move.action is SyncAction.CHECKOUT:
        with readonly.lifted(member):
            return rebase.check_out_detached(git, move.onto)
    if move.action is SyncAction.REBASE:
        return rebase.rebase(git, start=move.start, onto=move.onto)

    commit = move.onto
    if not commits.is_ancestor(git, move.start, move.onto):
        commit = rebase.supersede(
            git,
            new=move.onto,
            old=move.start,
            message=divergence.replacement_message(move.onto_ref, move.start),
            sign=ctx.config_of(member).git_flag("commit.gpgsign"),
        )
    return rebase.merge(git, commit, f"Merge {refs.short(move.onto_ref)} into {member.branch}")


def _settle_all(
    ctx: Context, entry: journal.Syncing, moves: list[Move], outcomes: Mapping[str, Completed]
) -> tuple[Record, list[Move], list[Settled]]:
    record = entry.record
    due = [move for move in moves if move.name in entry.members and move.is_due]
    due = [move for move in due if member_of(record, move).health() is Health.OK]

    def settle(move: Move) -> Settled:
        member, outcome = member_of(record, move), outcomes.get(move.name)
        if not outcome or outcome.code > _KILLED:
            returning.clear_up_after_git(ctx, record, member)
        return _settle(member, move, outcome)

    settled = parallel.run_all(settle, due, ctx.jobs)
    if to_put_back := [each for each in settled if each.back_to]:
        now = saving.take_aside(ctx, record, "rolling back a sync")
        for each in to_put_back:
            _put_back(ctx, entry, each, now.snapshots[each.name])

    by_name = {move.name: move for move in moves if not move.changes_something}
    by_name |= {each.name: each.move for each in settled}
    moves = [by_name.get(move.name, move) for move in moves]
    for each in settled:
        if not head.operation_in(each.member.path):
            converted.give_back(record, each.member, each.move.pulled_from or each.move.before)
        if each.ending is Ending.DONE:
            returning.follow_submodules(ctx, each.member, each.move.before)
    return save_progress(ctx, record, moves, by_name), moves, settled


def _settle(member: Member, move: Move, outcome: Completed | None) -> Settled:
    """`outcome` is None if git did not start, or if we did not see it end."""
    result = proof.find_result(member, move)
    tip = refs.branch_tip(member.git, member.branch) if member.branch else move.before
    operation = head.operation_in(member.path)

    if operation and outcome and outcome.code in (1, _KILLED) and not result:
        # A conflict is git's exit code 1. With 128 it has refused to go on from one.
        conflicts = sorted(status.changes(member.git).conflicted)
        if conflicts and (outcome.code == 1 or move.met_conflict):
            return Settled(member, move._replace(met_conflict=True), Ending.CONFLICT, conflicts)
    if operation or not result:
        moved_by_git = result is not None and result.after == tip
        back_to = result.before if result and moved_by_git else tip
        return Settled(member, move, Ending.PUT_BACK, back_to=back_to)

    verdict = proof.judge(member, move, result)
    if not verdict.flaw and outcome and (unwritten := proof.unwritten_files(member, result)):
        flaw = f"git could not write {text.listing(unwritten, 3)}"
        return Settled(member, move, Ending.PUT_BACK, back_to=result.before, flaw=flaw)
    if not verdict.flaw:
        return Settled(member, done(move, result, verdict), Ending.DONE)

    # With commits on top of the result, going back would drop those. It is only reported then.
    back_to = result.before if not member.branch or result.after == tip else None
    failed = move._replace(failed_proof=True, met_conflict=False)
    return Settled(member, failed, Ending.PUT_BACK, back_to=back_to, flaw=verdict.flaw)


def done(move: Move, result: Rewrite, verdict: proof.Judgement) -> Move:
    remarks = (*move.remarks, *verdict.remarks)
    return move._replace(before=result.before, after=result.after, remarks=remarks)


def _put_back(ctx: Context, entry: journal.Syncing, settled: Settled, now: Snapshot) -> None:
    record, member, back_to = entry.record, settled.member, settled.back_to or ""
    before = log.snapshot_of(record, member, entry.checkpoint)
    if before and before.operation and not settled.move.failed_proof:
        target = before  # the conflict that --continue began at, with its resolution
    elif now.branch and not now.is_on_own_branch:
        return  # someone has switched it since the crash
    else:
        target = now.clean_at(back_to)

    on_the_way = in_the_way.paths_on_the_way(member, settled.move)
    on_the_way |= comparing.paths_between(record, member, now.clean_at(now.head), target)
    conflicted = {path for path, stages in now.staged.items() if stages.keys() - {0}}
    paths = comparing.paths_between(record, member, now, target) & (on_the_way | conflicted)
    is_there = (now.head, now.branch) == (target.head, target.branch)
    if paths or not is_there or now.operation != target.operation:
        returning.move_member(ctx, record, now, Return(member, target, paths))


def save_progress(
    ctx: Context, record: Record, moves: list[Move], changed: Mapping[str, Move]
) -> Record:
    """Store the moves, and for the `changed` ones that are done, the new base and the rewrite."""
    for move in changed.values():
        member = member_of(record, move)
        if move.after and move.action is SyncAction.REBASE and move.before != move.start:
            right_to_force.grant(record, member, Rewrite(move.before, move.after))
        if not move.is_pull and (move.after or _confirms_the_base(member, move)):
            record = record.with_members(member._replace(base=move.onto_ref, base_commit=move.onto))
    ctx.store.save(record)
    stopped_sync.save(record, moves)
    return record


def _confirms_the_base(member: Member, move: Move) -> bool:
    """Not if the base has only moved up to a commit of ours. That stays ours if it moves back."""
    if move.action is not SyncAction.CURRENT:
        return False
    return move.onto_ref != member.base or move.onto not in branch_log.made_here(member)
