"""Going on with a stopped sync."""

from gitpolytree import parallel, text
from gitpolytree.errors import InterruptError, RefusedError, combine, on_failure
from gitpolytree.git import head, index, refs
from gitpolytree.history import (
    aborting,
    at_a_conflict,
    in_the_way,
    planning,
    proof,
    stopped_sync,
    syncing,
)
from gitpolytree.history.stopped_sync import Move, SyncAction, member_of
from gitpolytree.history.syncing import SyncResult
from gitpolytree.sets import member_state
from gitpolytree.sets.checkpoints import log, saving
from gitpolytree.sets.context import Context
from gitpolytree.sets.model import Record
from gitpolytree.sets.repo_view import Base


def accept_finished_by_hand(ctx: Context, record: Record) -> Record:
    """Prove the rebases that the user has finished with plain git, as if we had finished them."""
    moves = stopped_sync.load(record)
    proved = {}
    for move in moves:
        member = member_of(record, move)
        if not move.is_due or head.operation_in(member.path):
            continue
        if result := proof.find_result(member, move):
            verdict = proof.judge(member, move, result)
            if not verdict.flaw:
                proved[move.name] = syncing.done(move, result, verdict)
    if not proved:
        return record
    _ensure_checkpoint_from_before(ctx, record, moves)
    for move in proved.values():
        for remark in move.remarks:
            ctx.events.note(f"{move.name}: {remark}")
    moves = [proved.get(move.name, move) for move in moves]
    return syncing.save_progress(ctx, record, moves, proved)


def make_way_for_new(ctx: Context, record: Record, *, dry_run: bool) -> Record:
    """A new sync or pull takes the place of a stopped one, unless that is at a conflict."""
    for move in stopped_sync.load(record):
        operation = head.operation_in(member_of(record, move).path)
        if move.has_stopped_in(operation):
            go_on = text.command("sync", record.name, "--continue")
            hint = f"go on with `{go_on}`, or take it back with --abort"
            raise RefusedError(f"{move.name}: a {operation} is in progress", hint)
    return record if dry_run else accept_finished_by_hand(ctx, record)


def resume(ctx: Context, record: Record) -> SyncResult:
    moves = stopped_sync.require(record)
    _ensure_checkpoint_from_before(ctx, record, moves)
    record = aborting.return_quit_members(ctx, record, moves)
    with on_failure("Nothing was changed."):
        moves = parallel.run_all(lambda move: _prepare(record, move), moves, ctx.jobs)
        # A plain `undo` is to take back the whole sync, and not stop at its conflict.
        before = saving.take_aside(ctx, record, "sync --continue")
    due = [move.name for move in moves if move.is_due]
    return sync_after_pulls(ctx, syncing.carry_out(ctx, record, moves, before, due))


def _ensure_checkpoint_from_before(ctx: Context, record: Record, moves: list[Move]) -> None:
    """Release 0.1 took none, and one may have expired. The moves say where each member was."""
    earlier = log.back_from(record, log.position(record).current)
    if any(not checkpoint.stopped_sync for checkpoint in earlier):
        return
    with log.lock(record):
        snapshots = saving.look(ctx, record)
        for move in moves:
            member, now = member_of(record, move), snapshots.get(move.name)
            if not now or not move.changes_something:
                continue
            tracked = {*index.tracked_paths(member.git), *now.staged}
            snapshots[move.name] = now.clean_at(move.pulled_from or move.before)._replace(
                base=move.old_base,
                base_commit=move.old_base_commit,
                files={path: file for path, file in now.files.items() if path not in tracked},
                left_out=now.left_out,
            )
        saving.add_in_hindsight(record, snapshots, "sync")


def sync_after_pulls(ctx: Context, pulled: SyncResult) -> SyncResult:
    """Go on to the base in each member whose pull, with which the sync began, is done."""
    record = pulled.record
    waiting = [move for move in pulled.moves if move.then and move.after]
    if not waiting or isinstance(pulled.failure, InterruptError):
        return pulled

    planned = parallel.for_each(lambda move: _plan_follow_up(record, move), waiting, ctx.jobs)
    moves = [planned.done.get(move.name, move) for move in pulled.moves]
    due = [name for name, move in planned.done.items() if move.is_due]
    before = saving.take_aside(ctx, record, "sync, after its pull")
    synced = syncing.carry_out(ctx, record, moves, before, due)

    failures = [each for each in (pulled.failure, planned.failure(), synced.failure) if each]
    return synced._replace(
        conflicts={**pulled.conflicts, **synced.conflicts},
        failure=combine(failures) if failures else None,
    )


def _plan_follow_up(record: Record, pull: Move) -> Move:
    assert pull.then
    state = planning.ready_state(record, member_of(record, pull))
    base = Base(pull.then.onto_ref, pull.then.onto)
    move = planning.plan_sync(record, state, merge=pull.then.merge, new_base=base)
    if not move.changes_something:
        return pull._replace(then=None)

    remarks = (f"pulled {refs.short(pull.onto_ref)} first", *pull.remarks, *move.remarks)
    # If it has gained commits since the pull, an abort must stop at those.
    pulled_from = pull.before if move.before == pull.after else None
    return move._replace(remarks=remarks, pulled_from=pulled_from)


def _prepare(record: Record, move: Move) -> Move:
    if not move.is_due:
        return move
    member = member_of(record, move)
    state = member_state.read(record, member)
    if at_a_conflict.is_stopped_in(state, move):
        at_a_conflict.require_on_the_base(record, state, move)
        if state.changes.modified and not state.changes.conflicted:
            message = f"changes to {text.listing(state.changes.modified, 3)} are not staged"
            raise RefusedError(message, "`git add` them, or discard them, then continue")
        in_the_way.refuse_for_move(member, move)
        return move

    state.require_no_operation()
    if proof.find_result(member, move):
        return move  # it was finished with plain git, and only has to be proved
    # It never started or was put back, and may have gained commits since.
    state = planning.ready_state(record, member)
    if move.is_pull:
        return planning.plan_pull(record, state)._replace(then=move.then)
    merge = move.action is SyncAction.MERGE or move.failed_proof
    base = Base(move.onto_ref, move.onto)
    again = planning.plan_sync(record, state, merge=merge, new_base=base)
    return again._replace(pulled_from=move.pulled_from) if again.before == move.before else again
