"""Taking a stopped sync back."""

import itertools
import os
import time
from typing import NamedTuple

from gitpolytree import files, parallel, text
from gitpolytree.errors import RefusedError, on_failure
from gitpolytree.git import head, refs, trees
from gitpolytree.git.commits import Commit
from gitpolytree.history import (
    at_a_conflict,
    in_the_way,
    planning,
    proof,
    returning,
    stopped_sync,
)
from gitpolytree.history.returning import Return
from gitpolytree.history.right_to_force import Rewrite
from gitpolytree.history.stopped_sync import Move, member_of
from gitpolytree.history.syncing import SyncResult
from gitpolytree.sets import member_state
from gitpolytree.sets.checkpoints import comparing, converted, saving
from gitpolytree.sets.checkpoints.saving import Saved
from gitpolytree.sets.context import Context
from gitpolytree.sets.member_state import MemberState
from gitpolytree.sets.model import Member, Record


class TakingBack(NamedTuple):
    """What an abort has to do in one member."""

    move: Move
    state: MemberState
    commit: str  # where its branch ends up
    paths: set[str]
    made_meanwhile: list[Commit]
    is_half_way: bool = False


def abort(ctx: Context, record: Record) -> SyncResult:
    moves = [move for move in stopped_sync.require(record) if move.changes_something]
    with on_failure("Nothing was changed."):
        plans = parallel.run_all(lambda move: _plan_abort(record, move), moves, ctx.jobs)
        now = saving.take(ctx, record, "sync --abort")
    record = _take_back(ctx, record, now, plans, stopped="")
    return SyncResult(record, [p.move._replace(after=p.commit, remarks=()) for p in plans], {})


def return_quit_members(ctx: Context, record: Record, moves: list[Move]) -> Record:
    """Git cannot go on where it was told to quit, so those members have to begin again."""

    def was_quit(move: Move) -> bool:
        if not move.is_due or head.operation_in(member_of(record, move).path):
            return False
        return at_a_conflict.was_quit(member_state.read(record, member_of(record, move)), move)

    # The pull that such a member began with is done, and stays so.
    quit_moves = [move._replace(pulled_from=None) for move in moves if was_quit(move)]
    if not quit_moves:
        return record
    with on_failure("Nothing was changed."):
        plans = parallel.run_all(lambda move: _plan_abort(record, move), quit_moves, ctx.jobs)
        now = saving.take_aside(ctx, record, "sync --continue")
    for move in quit_moves:
        ctx.events.note(f"{move.name}: its {move.action} was quit, so it begins again")
    return _take_back(ctx, record, now, plans, files.read_text(record.paths.stopped_sync))


def _take_back(
    ctx: Context, record: Record, now: Saved, plans: list[TakingBack], stopped: str
) -> Record:
    """`stopped` becomes the set's sync file."""
    returns = []
    for plan in plans:
        member, present = plan.state.member, now.snapshots[plan.move.name]
        if not plan.is_half_way and present.head == plan.commit:
            continue
        _keep_commits(ctx, plan)
        if plan.is_half_way:
            _rescue_edits(ctx, record, plan.state)
        target = present.clean_at(plan.commit)._replace(
            base=plan.move.old_base, base_commit=plan.move.old_base_commit
        )
        paths = comparing.paths_between(record, member, present, target) & plan.paths
        returns.append(Return(member, target, paths))

    with returning.going_back(ctx, record, now, returns, stopped) as returned:
        for each in returns:
            converted.give_back(returned, each.member, each.target.head)
    return returned


def _plan_abort(record: Record, move: Move) -> TakingBack:
    member = member_of(record, move)
    state = member_state.read(record, member)
    at = state.changes.head or ""

    is_half_way = at_a_conflict.is_stopped_in(state, move) or at_a_conflict.was_quit(state, move)
    if is_half_way:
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
    in_the_way.refuse_in_submodules(member, changes)
    return TakingBack(move, state, commit, paths | set(changes), made_meanwhile, is_half_way)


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
