"""Take the set back to a checkpoint, or list its checkpoints."""

from collections.abc import Sequence
from typing import NamedTuple

from gitpolytree import parallel, text
from gitpolytree.access import reading
from gitpolytree.access.changing import changing_set, require_no_sandboxed_agent
from gitpolytree.errors import NotFoundError, RefusedError, UsageError, on_failure
from gitpolytree.git import commits, head, refs, trees
from gitpolytree.git.head import Operation
from gitpolytree.history import in_the_way, returning
from gitpolytree.history.returning import Return
from gitpolytree.sets import describe, lookup, member_state
from gitpolytree.sets.checkpoints import comparing, log, restoring, saving
from gitpolytree.sets.checkpoints.log import Checkpoint
from gitpolytree.sets.checkpoints.saving import Saved
from gitpolytree.sets.checkpoints.snapshot import Snapshot
from gitpolytree.sets.context import Context
from gitpolytree.sets.model import Member, Record
from gitpolytree.sets.stored import Json


class UndoRequest(NamedTuple):
    set: str | None
    repos: Sequence[str] = ()
    to: str | None = None
    dry_run: bool = False


class UndoneMember(NamedTuple):
    name: str
    before: str
    after: str
    file_count: int
    pushed_count: int  # the commits that are taken back here, and that the remote still has


class UndoResult(NamedTuple):
    record: Record
    checkpoint: Checkpoint
    members: list[UndoneMember]  # only those that change
    redo: str | None  # the checkpoint of the state that was left; None in a dry run


class CheckpointList(NamedTuple):
    record: Record
    checkpoints: list[Checkpoint]  # newest first


def list_checkpoints(ctx: Context, request: UndoRequest) -> CheckpointList:
    if request.to or request.repos or request.dry_run:
        raise UsageError("--list takes none of --to, -r and --dry-run", "leave them out")
    record = reading.open_set(ctx, request.set)
    return CheckpointList(record, log.listed(record))


def run(ctx: Context, request: UndoRequest) -> UndoResult:
    with changing_set(ctx, request.set, dry_run=request.dry_run) as record:
        require_no_sandboxed_agent(record)
        members = lookup.members_named(record, request.repos)
        with on_failure("Nothing was changed."):
            with log.lock(record):
                now = saving.look(ctx, record)
            checkpoint = _choose(record, members, now, request.to)
            returns = _plan(ctx, record, members, now, checkpoint)
        absent = [m.name for m in members if not log.snapshot_of(record, m, checkpoint.id)]
        if absent:
            ctx.events.note(f"Checkpoint {checkpoint.id} has nothing of {text.listing(absent)}.")
        if request.dry_run or not returns:
            undone = [_summary(record, each, now[each.name]) for each in returns]
            return UndoResult(record, checkpoint, undone, redo=None)

        with on_failure("Nothing was changed."):
            saved = saving.take_aside(ctx, record, "undo")
            if saved.snapshots != now:  # an agent is at work there
                returns = _plan(ctx, record, members, saved.snapshots, checkpoint)
        undone = [_summary(record, each, saved.snapshots[each.name]) for each in returns]
        record = _go_back(ctx, record, saved, returns, checkpoint, is_whole=not request.repos)
        return UndoResult(record, checkpoint, undone, redo=saved.id)


def _targets(
    record: Record, members: Sequence[Member], now: dict[str, Snapshot], checkpoint: Checkpoint
) -> dict[Member, Snapshot]:
    """The checkpoint's snapshots of those members that it has, and that differ from it now."""
    targets = {}
    for member in members:
        then = log.snapshot_of(record, member, checkpoint.id)
        if not then or (then.own_branch is None) != member.reference:
            continue  # it has joined the set, or was made writable, since then
        if then.fingerprint() != now[member.name].fingerprint():
            targets[member] = then
    return targets


def _choose(
    record: Record, members: Sequence[Member], now: dict[str, Snapshot], wanted: str | None
) -> Checkpoint:
    if wanted:
        return log.require(record, wanted)

    position = log.position(record)
    candidates = list(log.back_from(record, position.current))
    # The last undo may have had to leave a file out, and would then be chosen again for ever.
    if all(position.after_undo.get(m.name) == now[m.name].fingerprint() for m in members):
        candidates = candidates[1:]
    for checkpoint in candidates:
        if _targets(record, members, now, checkpoint):
            return checkpoint
    hint = f"`{text.command('undo', record.name, '--list')}` shows the checkpoints"
    raise NotFoundError("no earlier checkpoint differs from the set as it is now", hint)


def _plan(
    ctx: Context,
    record: Record,
    members: Sequence[Member],
    now: dict[str, Snapshot],
    checkpoint: Checkpoint,
) -> list[Return]:
    targets = _targets(record, members, now, checkpoint)

    def plan_member(member: Member) -> Return:
        if head.operation_in(member.path) is Operation.BISECT:
            hint = f"end it first: {text.git_command(member.path, 'bisect', 'reset')}"
            raise RefusedError("a bisect is in progress", hint)
        member_state.require_none_in_sandbox(record, member)
        present, target = now[member.name], targets[member]
        restoring.check(record, member, present, target)
        git = comparing.reading_git(record, member)
        in_the_way.refuse_in_submodules(member, trees.changes(git, present.head, target.head))
        return Return(member, target, comparing.paths_between(record, member, present, target))

    return parallel.run_all(plan_member, targets, ctx.jobs)


def _summary(record: Record, back: Return, now: Snapshot) -> UndoneMember:
    member, target = back.member, back.target
    pushed_count = 0
    if member.tracking_ref and now.own_tip and refs.commit_of(member.git, member.tracking_ref):
        git = comparing.reading_git(record, member)
        kept = [target.own_tip or target.head, member.base]
        taken_back = commits.between(git, [now.own_tip], kept)
        unpushed = commits.between(git, [now.own_tip], [*kept, member.tracking_ref])
        pushed_count = len(taken_back) - len(unpushed)
    return UndoneMember(member.name, now.head, target.head, len(back.paths), pushed_count)


def _go_back(
    ctx: Context,
    record: Record,
    saved: Saved,
    returns: Sequence[Return],
    checkpoint: Checkpoint,
    *,
    is_whole: bool,
) -> Record:
    stopped_sync = checkpoint.stopped_sync
    if not is_whole:
        stopped_sync = log.require(record, saved.id).stopped_sync
    with returning.going_back(ctx, record, saved, returns, stopped_sync) as returned:
        _note_arrival(ctx, returned, returns, checkpoint)
    return returned


def _note_arrival(
    ctx: Context, record: Record, returns: Sequence[Return], checkpoint: Checkpoint
) -> None:
    with log.lock(record):
        reached = saving.look(ctx, record)
        fingerprints = {name: snapshot.fingerprint() for name, snapshot in reached.items()}
        position = log.position(record)._replace(current=checkpoint.id, after_undo=fingerprints)
        log.set_position(record, position)

    for each in returns:
        now = reached[each.name]
        missed = comparing.paths_between(record, each.member, now, each.target) & {*each.paths}
        if missed := missed - {*now.left_out, *each.target.left_out}:
            differing = text.listing(sorted(missed))
            ctx.events.warn(f"{each.name}: these are not as the checkpoint has them: {differing}")


def _checkpoint_json(checkpoint: Checkpoint) -> Json:
    return {
        "id": checkpoint.id,
        "time": int(checkpoint.time),
        "reason": checkpoint.reason,
        "changes": checkpoint.changes,
    }


def list_as_json(result: CheckpointList) -> Json:
    checkpoints = [_checkpoint_json(checkpoint) for checkpoint in result.checkpoints]
    return describe.one_set(result.record, checkpoints=checkpoints)


def as_json(result: UndoResult) -> Json:
    repos = {
        each.name: {
            "before": each.before,
            "after": each.after,
            "files": each.file_count,
            "pushed": each.pushed_count,
        }
        for each in result.members
    }
    checkpoint = _checkpoint_json(result.checkpoint)
    return describe.one_set(result.record, repos, checkpoint=checkpoint, redo=result.redo)
