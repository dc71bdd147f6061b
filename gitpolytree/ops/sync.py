"""Rebase or merge every member onto its fresh base, as one operation that can be taken back."""

import os
import time
from typing import NamedTuple

from gitpolytree import files, parallel, text
from gitpolytree.errors import PolyError, RefusedError, UsageError, combine
from gitpolytree.git import layout, refs, status
from gitpolytree.git.run import NO_HOOKS, attempt, failure, git
from gitpolytree.model import Member, Record
from gitpolytree.ops import fetching, lookup
from gitpolytree.ops.context import Context
from gitpolytree.provision import submodules
from gitpolytree.sets import assess, progress, readonly, rewrites, stored

_NO_EDITOR = {"GIT_EDITOR": "true", "GIT_SEQUENCE_EDITOR": "true"}


class Move(NamedTuple):
    name: str
    branch: str | None
    before: str
    onto: str
    how: str  # rebase, merge or checkout; or why nothing is done: current or merged
    old_base: str
    after: str | None = None

    @property
    def needed(self) -> bool:
        return self.how not in ("current", "merged")


class Synced(NamedTuple):
    record: Record
    moves: list[Move]
    conflicts: dict[str, list[str]]
    failure: PolyError | None = None


def _load(record: Record) -> list[Move]:
    moves = stored.read(record.state("sync.json"), lambda data: [Move(**m) for m in data["moves"]])
    return [move for move in moves or () if record.member(move.name)]


def _save(record: Record, moves: list[Move]) -> None:
    stored.write(record.state("sync.json"), {"moves": [move._asdict() for move in moves]})


def _require_clean(record: Record, member: Member) -> assess.Glance:
    seen = assess.glance(member)
    if seen.operation:
        ours = (
            f"go on with `{text.command('sync', record.name, '--continue')}`, "
            "or take it back with --abort"
        )
        raise RefusedError(
            f"a {seen.operation} is in progress", ours if _load(record) else "finish it first"
        )
    if dirty := seen.changes.tracked:
        hint = (
            "commit them first: "
            f"{text.command('commit', '--set', record.name, '-a', '-m', 'MESSAGE')}"
        )
        raise RefusedError(f"uncommitted changes in {text.listing(dirty, 3)}", hint)
    if member.branch and not seen.branch:
        hint = f"go back first: {text.git_command(member.path, 'switch', member.branch)}"
        raise RefusedError("HEAD is detached", hint)
    return seen


def _plan(member: Member, seen: assess.Glance, merge: bool) -> Move:
    head, onto = seen.changes.head or "", progress.base_commit(member)
    made = progress.measure(member, seen.branch, head, onto)
    how = "checkout" if not seen.branch else "merge" if merge else "rebase"
    if not made.behind:
        how = "current"
    elif made.state == "merged" and made.ahead:
        how = "merged"
    elif not seen.branch and made.ahead and head != member.base_start:
        hint = f"keep them first: {text.git_command(member.path, 'branch', 'NAME')}"
        raise RefusedError("the reference has commits of its own", hint)
    move = Move(member.name, seen.branch, head, onto, how, member.base_start)
    if move.needed:
        _require_nothing_in_the_way(member, head, onto)
    return move


def _require_nothing_in_the_way(member: Member, old: str, new: str) -> None:
    """Git overwrites an ignored file without a word when a commit starts to track it."""
    arriving = status.changed_paths(member.path, old, new, "--diff-filter=A")
    present = [path for path in arriving if os.path.lexists(os.path.join(member.path, path))]
    if present and (
        others := git(
            member.path, "--literal-pathspecs", "ls-files", "-z", "--others", "--", *present[:500]
        ).fields
    ):
        message = f"untracked or ignored files would be overwritten: {text.listing(others, 3)}"
        raise RefusedError(message, "move them away first")


def sync(
    ctx: Context, word: str | None, merge: bool = False, fetch: bool = True, dry_run: bool = False
) -> Synced:
    with lookup.changing_set(ctx, word) as record:
        try:
            glances = parallel.run_all(
                lambda m: _require_clean(record, m), record.members, ctx.jobs
            )
            seen = dict(zip(record.members, glances, strict=True))
            if fetch:
                fetching.fetch(ctx, record.members, "use what was last fetched with --no-fetch")
            moves = parallel.run_all(lambda m: _plan(m, seen[m], merge), record.members, ctx.jobs)
        except PolyError as error:
            raise error.leaving("Nothing was changed.") from None
        if dry_run:
            return Synced(record, moves, {})
        _save(record, moves)
        for move in moves:
            if move.how == "rebase":
                rewrites.write(record, move.name, [*rewrites.read(record, move.name), move.before])
        return _advance(ctx, record, moves)


def resume(ctx: Context, word: str | None) -> Synced:
    with lookup.changing_set(ctx, word) as record:
        return _advance(ctx, record, _unfinished(record))


def _unfinished(record: Record) -> list[Move]:
    if moves := _load(record):
        return moves
    raise UsageError(
        f"no sync is in progress in '{record.name}'",
        f"start one: {text.command('sync', record.name)}",
    )


def _command(member: Member, move: Move) -> tuple[str, ...]:
    if move.how == "checkout":
        return (*NO_HOOKS, "checkout", "--quiet", "--detach", move.onto)
    if move.how == "merge":
        message = f"Merge {refs.short(member.base)} into {move.branch}"
        return ("merge", "--quiet", "--no-autostash", "--ff", "-m", message, move.onto)
    upstream: tuple[str, ...] = (move.onto,)
    # When the base was rewritten, its old commits are not ours to replay.
    if not refs.is_ancestor(member.path, move.old_base, move.onto) and refs.is_ancestor(
        member.path, move.old_base, move.before
    ):
        upstream = ("--onto", move.onto, move.old_base)
    careful = ("--no-autostash", "--no-autosquash", "--no-update-refs", "--no-fork-point")
    return ("rebase", "--quiet", *careful, *upstream)


def _carry_on(record: Record, member: Member, move: Move) -> Move:
    if operation := layout.operation_in(member.path):
        args: tuple[str, ...] = (operation, "--continue")
        if operation != move.how:
            raise RefusedError(f"a {operation} is in progress", "finish it first")
    elif refs.is_ancestor(member.path, move.onto, "HEAD"):
        args = ()
    elif _require_clean(record, member).branch != move.branch:
        raise RefusedError(f"it is no longer on '{move.branch}'", "switch back, or use --abort")
    else:
        args = _command(member, move)
    with readonly.lifted(member):
        if args and (result := attempt(member.path, *args, env=_NO_EDITOR)).code:
            raise failure(args, result)
        submodules.follow(member.path, move.before)
    return move._replace(after=git(member.path, "rev-parse", "HEAD").text)


def _advance(ctx: Context, record: Record, moves: list[Move]) -> Synced:
    members = {member.name: member for member in record.members}
    conflicts: dict[str, list[str]] = {}

    def advance(move: Move) -> Move:
        if not move.needed or move.after:
            return move
        try:
            with ctx.events.step(move.name, "syncing"):
                return _carry_on(record, members[move.name], move)
        except PolyError:
            if paths := status.changes(members[move.name].path).conflicted:
                conflicts[move.name] = paths
                raise RefusedError(f"conflicts in {text.listing(paths)}") from None
            raise

    results = parallel.attempt_all(advance, moves, ctx.jobs)
    moves = [r if isinstance(r, Move) else move for move, r in zip(moves, results, strict=True)]
    record = record.with_members(
        *(members[m.name]._replace(base_start=m.onto) for m in moves if m.after)
    )
    ctx.store.save(record)
    failures = [result for result in results if isinstance(result, PolyError)]
    if not failures:
        files.discard(record.state("sync.json"))
        return Synced(record, moves, {})
    _save(record, moves)
    error = combine(failures)
    go_on, go_back = (text.command("sync", record.name, flag) for flag in ("--continue", "--abort"))
    error.hint = (
        f"{'resolve them and `git add` the files' if conflicts else 'mend that'}, then: {go_on}\n"
        f"or put every member back: {go_back}"
    )
    return Synced(record, moves, conflicts, error)


def _is_as_sync_left_it(member: Member, move: Move, seen: assess.Glance) -> bool:
    if seen.operation or seen.branch != move.branch:
        return False
    if move.after:
        return seen.changes.head == move.after
    # It was finished with plain git: then that must be the last thing the branch did.
    previous = attempt(member.path, "rev-parse", "-q", "--verify", "@{1}").text
    return previous == move.before and refs.is_ancestor(member.path, move.onto, "HEAD")


def abort(ctx: Context, word: str | None) -> Synced:
    def check(move: Move) -> None:
        member = members[move.name]
        if layout.operation_in(member.path) == move.how:
            return
        seen = assess.glance(member)
        head = seen.changes.head
        if head != move.before and not _is_as_sync_left_it(member, move, seen):
            hint = f"finish the sync instead: {text.command('sync', record.name, '--continue')}"
            raise RefusedError("it has new work since the sync, which going back would drop", hint)
        if head and head != move.before:
            _require_clean(record, member)
            _require_nothing_in_the_way(member, head, move.before)

    def take_back(move: Move) -> Move:
        member = members[move.name]
        if layout.operation_in(member.path) == move.how:
            _rescue_edits(ctx, record, member)
            git(member.path, move.how, "--abort")
        elif (head := git(member.path, "rev-parse", "HEAD").text) != move.before:
            with readonly.lifted(member):
                # A chmod has dated the index, and `reset --keep` would take that for edits.
                attempt(member.path, "update-index", "-q", "--refresh")
                git(member.path, "reset", "--quiet", "--keep", move.before)
                submodules.follow(member.path, head)
        return move._replace(after=move.before)

    with lookup.changing_set(ctx, word) as record:
        members = {member.name: member for member in record.members}
        moves = [move for move in _unfinished(record) if move.needed]
        try:
            parallel.run_all(check, moves, ctx.jobs)
        except PolyError as error:
            raise error.leaving("Nothing was changed.") from None
        moves = parallel.run_all(take_back, moves, ctx.jobs)
        for move in moves:
            record = record.with_members(members[move.name]._replace(base_start=move.old_base))
            if move.how == "rebase":
                rewrites.write(record, move.name, rewrites.read(record, move.name)[:-1])
        ctx.store.save(record)
        files.discard(record.state("sync.json"))
    return Synced(record, moves, {})


def _rescue_edits(ctx: Context, record: Record, member: Member) -> None:
    """Git's --abort throws away whatever was edited since the conflict."""
    folder = record.member_state(member.name, "rescued", time.strftime("%Y%m%d-%H%M%S"))
    for path in status.changes(member.path).tracked:
        source = os.path.join(member.path, path)
        if os.path.isfile(source) and not os.path.islink(source):
            os.makedirs(os.path.dirname(os.path.join(folder, path)), exist_ok=True)
            files.copy_file(source, os.path.join(folder, path))
    if os.path.isdir(folder):
        ctx.events.note(
            f"{member.name}: its files as they were mid-conflict are in {files.shorten(folder)}"
        )
