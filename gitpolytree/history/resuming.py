"""Going on with a stopped sync, or taking it back."""

import itertools
import os
import time
from typing import NamedTuple

from gitpolytree import files, parallel, text
from gitpolytree.errors import InterruptError, RefusedError, UsageError, combine, on_failure
from gitpolytree.git import head, refs, trees
from gitpolytree.git.commits import Commit
from gitpolytree.history import in_the_way, planning, proof, returning, stopped_sync, syncing
from gitpolytree.history.returning import Return
from gitpolytree.history.right_to_force import Rewrite
from gitpolytree.history.stopped_sync import Action, Move, member_of
from gitpolytree.history.syncing import SyncResult
from gitpolytree.sets import member_state
from gitpolytree.sets.checkpoints import comparing, saving
from gitpolytree.sets.context import Context
from gitpolytree.sets.member_state import MemberState
from gitpolytree.sets.model import Member, Record
from gitpolytree.sets.repo_view import Base


class TakingBack(NamedTuple):
    """What an abort has to do in one member."""

    move: Move
    state: MemberState
    commit: str  # where its branch ends up
    paths: set[str]
    made_meanwhile: list[Commit]


def _require_stopped(record: Record) -> list[Move]:
    moves = stopped_sync.load(record)
    if not moves:
        hint = f"start one: {text.command('sync', record.name)}"
        raise UsageError(f"no sync is in progress in '{record.name}'", hint)
    return moves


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
    moves = _require_stopped(record)
    with on_failure("Nothing was changed."):
        moves = parallel.run_all(lambda move: _prepare(record, move), moves, ctx.jobs)
        # A plain `undo` is to take back the whole sync, and not stop at its conflict.
        before = saving.take_aside(ctx, record, "sync --continue")
    due = [move.name for move in moves if move.is_due]
    return sync_after_pulls(ctx, syncing.carry_out(ctx, record, moves, before, due))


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
    if _is_stopped_in(state, move):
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
    merge = move.action is Action.MERGE or move.failed_proof
    base = Base(move.onto_ref, move.onto)
    again = planning.plan_sync(record, state, merge=merge, new_base=base)
    return again._replace(pulled_from=move.pulled_from) if again.before == move.before else again


def _is_stopped_in(state: MemberState, move: Move) -> bool:
    return move.has_stopped_in(state.operation) and not state.drifted


def abort(ctx: Context, record: Record) -> SyncResult:
    moves = [move for move in _require_stopped(record) if move.changes_something]
    with on_failure("Nothing was changed."):
        plans = parallel.run_all(lambda move: _plan_abort(record, move), moves, ctx.jobs)
        now = saving.take(ctx, record, "sync --abort")

    returns = []
    for plan in plans:
        member, present = plan.state.member, now.snapshots[plan.move.name]
        if not plan.state.operation and present.head == plan.commit:
            continue
        _keep_commits(ctx, plan)
        if plan.state.operation:
            _rescue_edits(ctx, record, plan.state)
        target = present.clean_at(plan.commit)._replace(
            base=plan.move.old_base, base_commit=plan.move.old_base_commit
        )
        paths = comparing.paths_between(record, member, present, target) & plan.paths
        returns.append(Return(member, target, paths))

    record = returning.go_back(ctx, record, now, returns, stopped_sync="")
    return SyncResult(record, [p.move._replace(after=p.commit, remarks=()) for p in plans], {})


def _plan_abort(record: Record, move: Move) -> TakingBack:
    member = member_of(record, move)
    state = member_state.read(record, member)
    at = state.changes.head or ""

    if _is_stopped_in(state, move):
        # Git moves the branch only at the end, so it is still where it belongs.
        commit = refs.branch_tip(member.git, member.branch or "") or move.before
        paths = in_the_way.paths_on_the_way(member, move) | set(state.changes.conflicted)
    else:
        result = Rewrite(move.before, move.after) if move.after else proof.find_result(member, move)
        if not result and move.pulled_from and at == move.before:
            result = Rewrite(at, at)  # only its pull is done
        elif not result or at == result.before:
            return TakingBack(move, state._replace(operation=None), at, set(), [])
        if state.operation or state.drifted or at != result.after:
            hint = f"finish the sync instead: {text.command('sync', record.name, '--continue')}"
            raise RefusedError("it has new work since the sync, which going back would drop", hint)
        planning.require_committed(record, state)
        commit, paths = result.before, set()

    made_meanwhile = proof.commits_made_meanwhile(member, move, commit, at)
    if move.pulled_from and commit == move.before:
        commit = move.pulled_from
    changes = trees.changes(member.git, at, commit)
    in_the_way.refuse(member, [path for path, change in changes.items() if change.new])
    return TakingBack(move, state, commit, paths | set(changes), made_meanwhile)


def _keep_commits(ctx: Context, plan: TakingBack) -> None:
    if not plan.made_meanwhile:
        return
    member = plan.state.member
    branch = _unused_branch(member)
    tip = plan.state.changes.head or ""
    refs.move(member.git, f"refs/heads/{branch}", tip, old=None, why="branch: Kept by git poly")
    listed = text.indented([str(commit) for commit in plan.made_meanwhile])
    ctx.events.warn(f"{member.name}: commits made during the sync are kept on '{branch}':{listed}")


def _unused_branch(member: Member) -> str:
    stem = f"{member.branch}-aborted"
    names = itertools.chain([stem], (f"{stem}-{number}" for number in itertools.count(2)))
    return next(name for name in names if not refs.read(member.git, [f"refs/heads/{name}"]))


def _rescue_edits(ctx: Context, record: Record, state: MemberState) -> None:
    """The checkpoint has these too, but it expires, and these copies can simply be opened."""
    member = state.member
    folder = os.path.join(record.paths.member(member.name).rescued, time.strftime("%Y%m%d-%H%M%S"))
    for path in state.changes.tracked:
        source = os.path.join(member.path, path)
        if os.path.isfile(source) and not os.path.islink(source):
            files.copy_file(source, os.path.join(folder, path))
    if os.path.isdir(folder):
        where = files.shorten(folder)
        ctx.events.note(f"{member.name}: its files as they were mid-conflict are in {where}")
