"""Taking members back to an earlier state, all of them or none. `undo` and `--abort` use it."""

import os
import time
from collections.abc import Collection, Iterator, Mapping, Sequence
from contextlib import ExitStack, contextmanager, suppress
from typing import NamedTuple

from gitpolytree import files, parallel, process, running, signals, temporary, text
from gitpolytree.errors import EXPECTED, PolyError, RefusedError, explain
from gitpolytree.git import layout, restore, submodules, trees
from gitpolytree.git.handle import REWRITING
from gitpolytree.history import in_the_way
from gitpolytree.sets import journal, readonly
from gitpolytree.sets.checkpoints import comparing, log, restoring, saving
from gitpolytree.sets.checkpoints.saving import Saved
from gitpolytree.sets.checkpoints.snapshot import Snapshot
from gitpolytree.sets.context import Context
from gitpolytree.sets.model import Member, Record

_PATIENCE_SECONDS = 60
_BRIEF_LOCK_SECONDS = 1


class Return(NamedTuple):
    member: Member
    target: Snapshot
    paths: Collection[str]  # the files that may change; all others stay as they are

    @property
    def name(self) -> str:
        return self.member.name


def folders_to_write(ctx: Context, members: Sequence[Member]) -> list[str]:
    """Where room has to be held, so that a change to these members can be undone."""
    git_dirs = [layout.require_git_dir(member.path) for member in members]
    beside = [os.path.dirname(member.path) for member in members]
    writable = [folder for folder in beside if os.access(folder, os.W_OK)]
    return [*writable, *git_dirs, ctx.store.paths.private]


@contextmanager
def going_back(
    ctx: Context, record: Record, now: Saved, returns: Sequence[Return], stopped_sync: str
) -> Iterator[Record]:
    """Gives the record with the targets' bases. `stopped_sync` becomes the set's sync file.

    The block runs once the members are back. It is too late for Ctrl-C then.
    """
    entry = journal.Returning(
        record,
        checkpoint=now.id,
        paths={each.name: sorted(each.paths) for each in returns},
        heads={each.name: each.target.head for each in returns},
    )
    members = [
        each.member._replace(base=each.target.base, base_commit=each.target.base_commit)
        for each in returns
    ]
    returned = record.with_members(*members)
    with ExitStack() as to_the_end:
        try:
            with temporary.spare_room(folders_to_write(ctx, members)):
                journal.begin(ctx.store, entry)
                parallel.run_all(
                    lambda each: move_member(ctx, record, now.snapshots[each.name], each),
                    returns,
                    ctx.jobs,
                )
                to_the_end.enter_context(process.uninterrupted())
                _store(ctx, returned, stopped_sync)
        except (*EXPECTED, KeyboardInterrupt) as error:
            with process.uninterrupted():
                outcome = _after_failure(ctx, entry)
            raise explain(error).with_outcome(outcome) from None
        journal.end(ctx.store, record)

        for each in returns:
            follow_submodules(ctx, each.member, now.snapshots[each.name].head)
        yield returned


def move_member(ctx: Context, record: Record, now: Snapshot, back: Return) -> None:
    if blocked := restoring.go_to(record, back.member, now, back.target, back.paths):
        ctx.events.warn(restoring.describe_blocked(back.member, blocked))


def _store(ctx: Context, record: Record, stopped_sync: str) -> None:
    ctx.store.save(record)
    if stopped_sync:
        files.write(record.paths.stopped_sync, stopped_sync, mode=0o600)
    else:
        files.discard(record.paths.stopped_sync)


def follow_submodules(ctx: Context, member: Member, previous: str) -> None:
    """The member has moved whatever happens here, so a failure is only a warning."""
    if not os.path.isfile(os.path.join(member.path, ".gitmodules")):
        return
    try:
        with signals.unshielded():  # both may fetch
            in_the_way.refuse_in_submodules(member, trees.changes(member.git, previous, "HEAD"))
            with readonly.lifted(member):
                submodules.follow(member.git, previous)
    except PolyError as error:
        update = text.git_command(member.path, "submodule", "update", "--recursive")
        fix = "move them away, then run" if isinstance(error, RefusedError) else "run"
        ctx.events.warn(f"{member.name}: its submodules did not follow: {error}\n{fix}: {update}")


def _after_failure(ctx: Context, entry: journal.Returning) -> str:
    if not ctx.store.is_changing(entry.record.key):
        return "Nothing was changed."
    with suppress(*EXPECTED):
        recover(ctx, entry)
        journal.end(ctx.store, entry.record)
        return "Nothing was changed."
    return "It could not be undone yet; after that is fixed, run: git poly doctor --fix"


def recover(ctx: Context, entry: journal.Returning) -> str:
    """Put the members where they were before an `undo` or an abort that was cut short."""
    record = entry.record
    members = [member for member in record.members if member.name in entry.heads]
    for member in members:
        clear_up_after_git(ctx, record, member)
    now = saving.take_aside(ctx, record, "clearing up an interrupted undo")

    for member in members:
        before = log.snapshot_of(record, member, entry.checkpoint)
        present = now.snapshots.get(member.name)
        # If its HEAD is at neither end, someone has committed since, and has accepted this state.
        if before and present and present.head in (before.head, entry.heads[member.name]):
            paths = comparing.paths_between(record, member, present, before)
            paths &= set(entry.paths[member.name])
            move_member(ctx, record, present, Return(member, before, paths))

    earlier = log.read(record, entry.checkpoint)
    _store(ctx, record, earlier.stopped_sync if earlier else "")
    return f"undid an interrupted undo or abort; checkpoint {now.id} has the set as it was found"


def clear_up_after_git(ctx: Context, record: Record, member: Member) -> None:
    """Wait for a git of ours that has outlived us, and delete the locks of one that was killed."""
    if not layout.git_dir(member.path):
        return
    deadline = time.monotonic() + _PATIENCE_SECONDS
    while ours := [each for each in _gits_in(member) if REWRITING in each.argv]:
        if time.monotonic() > deadline:
            message = f"{member.name}: git is still at work there, as process {ours[0].pid}"
            raise RefusedError(message, "wait for it or end it, then try again")
        time.sleep(0.05)

    began = files.modified(ctx.store.paths.journal(record.key))
    held = _new_locks(member, began)
    if not held:
        return
    # A living git would let go of a shared lock within a moment.
    time.sleep(_BRIEF_LOCK_SECONDS)
    if not _gits_in(member):
        for path, _ in held.items() & _new_locks(member, began).items():
            files.discard(path)


def _new_locks(member: Member, since: float) -> Mapping[str, float]:
    times = {path: files.modified(path) for path in restore.lock_files(member.path, member.branch)}
    return {path: made for path, made in times.items() if made >= since}


def _gits_in(member: Member) -> list[running.RunningProcess]:
    found = running.inside([member.path])
    gits = [each for each in found if each.argv and os.path.basename(each.argv[0]) == "git"]
    return [each for each in gits if "poly" not in each.argv]
