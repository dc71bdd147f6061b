"""What a sync or a pull is doing in each member. It is stored until every member is done."""

from enum import StrEnum
from typing import NamedTuple

from gitpolytree import files, text
from gitpolytree.errors import UsageError
from gitpolytree.git import commits
from gitpolytree.git.head import Operation
from gitpolytree.sets import stored
from gitpolytree.sets.model import Member, Record
from gitpolytree.sets.stored import Fields, Json


class SyncAction(StrEnum):
    REBASE = "rebase"
    MERGE = "merge"
    CHECKOUT = "checkout"  # of a reference
    CURRENT = "current"  # there is nothing new
    MERGED = "merged"  # the work has landed, so the member is left alone


class FollowUp(NamedTuple):
    """The sync that is to come after a pull. It is planned once the pull is done."""

    onto_ref: str
    onto: str
    merge: bool


class Move(NamedTuple):
    """One member's part."""

    name: str
    branch: str | None
    action: SyncAction
    before: str
    start: str  # the commits after this one are the member's own
    onto: str
    onto_ref: str  # the base, or for a pull the remote's copy of the branch
    old_base: str  # what the record said, which an abort puts back
    old_base_commit: str
    is_pull: bool = False
    then: FollowUp | None = None  # for the pull that a sync begins with
    pulled_from: str | None = None  # for the sync after such a pull: where an abort goes
    after: str | None = None
    met_conflict: bool = False
    failed_proof: bool = False
    remarks: tuple[str, ...] = ()  # what the user should know about it

    @property
    def changes_something(self) -> bool:
        return self.action not in (SyncAction.CURRENT, SyncAction.MERGED)

    def has_stopped_in(self, operation: Operation | None) -> bool:
        """Whether the worktree's unfinished operation is the one that this move began."""
        return self.is_due and operation is not None and operation.value == self.action.value

    @property
    def is_due(self) -> bool:
        return self.changes_something and not self.after

    @property
    def is_unfinished(self) -> bool:
        return self.is_due or self.then is not None


def member_of(record: Record, move: Move) -> Member:
    return next(member for member in record.members if member.name == move.name)


def _dump(move: Move) -> Json:
    then = None
    if move.then:
        then = {"onto_ref": move.then.onto_ref, "onto": move.then.onto, "merge": move.then.merge}
    return {
        "then": then,
        "pulled_from": move.pulled_from,
        "name": move.name,
        "branch": move.branch,
        "how": move.action,
        "before": move.before,
        "start": move.start,
        "onto": move.onto,
        "onto_ref": move.onto_ref,
        "old_base_ref": move.old_base,
        "old_base": move.old_base_commit,
        "pull": move.is_pull,
        "after": move.after,
        "no_conflict": not move.met_conflict,
        "failed_proof": move.failed_proof,
        "remarks": move.remarks,
    }


def _load(fields: Fields, member: Member) -> Move:
    """Release 0.1 wrote only the fields that are required here."""
    then = None
    if fields.optional("then", dict):
        row = fields.child("then")
        then = FollowUp(row.get("onto_ref", str), row.get("onto", str), merge=row.flag("merge"))
    move = Move(
        name=member.name,
        branch=fields.optional("branch", str),
        action=fields.choice("how", SyncAction),
        before=fields.get("before", str),
        start=fields.optional("start", str) or "",
        onto=fields.get("onto", str),
        onto_ref=fields.optional("onto_ref", str) or member.base,
        old_base=fields.optional("old_base_ref", str) or member.base,
        old_base_commit=fields.get("old_base", str),
        is_pull=fields.flag("pull"),
        then=then,
        pulled_from=fields.optional("pulled_from", str),
        after=fields.optional("after", str),
        met_conflict=not fields.flag("no_conflict"),
        failed_proof=fields.flag("failed_proof"),
        remarks=tuple(fields.list_of("remarks", str)),
    )
    if move.start or not move.changes_something:
        return move
    own = commits.between(member.clone_git, [move.before], [move.onto, move.old_base_commit])
    return move._replace(start=own[0].parents[0] if own and own[0].parents else move.before)


def load(record: Record) -> list[Move]:
    """Empty if no sync is in progress."""

    def build(fields: Fields) -> list[Move]:
        moves = []
        for row in fields.children("moves"):
            if member := record.member(row.get("name", str)):
                moves.append(_load(row, member))
        return moves

    return stored.read(record.paths.stopped_sync, build) or []


def require(record: Record) -> list[Move]:
    moves = load(record)
    if not moves:
        hint = f"start one: {text.command('sync', record.name)}"
        raise UsageError(f"no sync is in progress in '{record.name}'", hint)
    return moves


def save(record: Record, moves: list[Move]) -> None:
    if any(move.is_unfinished for move in moves):
        stored.write(record.paths.stopped_sync, {"moves": [_dump(move) for move in moves]})
    else:
        files.discard(record.paths.stopped_sync)
