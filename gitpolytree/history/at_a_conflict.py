"""What the user may have done with plain git while a sync stood at a conflict."""

from gitpolytree import text
from gitpolytree.errors import RefusedError
from gitpolytree.git import commits, reflog, refs
from gitpolytree.history.stopped_sync import Move, SyncAction
from gitpolytree.sets.member_state import MemberState
from gitpolytree.sets.model import Record


def is_stopped_in(state: MemberState, move: Move) -> bool:
    return move.has_stopped_in(state.operation) and not state.drifted


def was_quit(state: MemberState, move: Move) -> bool:
    """After `--quit`, git has forgotten the operation, and left HEAD and the files half way."""
    at = state.changes.head
    if not move.is_due or not move.met_conflict or state.operation or not at:
        return False
    if move.action is SyncAction.MERGE:
        return not state.drifted and at == move.before and bool(state.changes.conflicted)
    is_detached = move.action is SyncAction.REBASE and not state.branch
    return is_detached and commits.is_ancestor(state.member.git, move.onto, at)


def has_left_the_base(state: MemberState, move: Move) -> bool:
    if move.action is not SyncAction.REBASE or not is_stopped_in(state, move):
        return False
    return not commits.is_ancestor(state.member.git, move.onto, state.changes.head or move.onto)


def undo_amend_command(state: MemberState, move: Move) -> str | None:
    """At the first conflict HEAD is the base's own commit, so an amend rewrites that."""
    member = state.member
    log = reflog.read(member.git, "HEAD")
    left_by = next((entry for entry in reversed(log) if entry.old == move.onto), None)
    if not left_by or not left_by.message.startswith(reflog.AMENDED):
        return None
    return text.git_command(member.path, "reset", "--soft", move.onto[:12])


def require_on_the_base(record: Record, state: MemberState, move: Move) -> None:
    if not has_left_the_base(state, move):
        return
    base = refs.short(move.onto_ref)
    if command := undo_amend_command(state, move):
        raise RefusedError(
            f"`git commit --amend` has put your resolution into the last commit of {base}",
            f"take it out again, which keeps it staged: {command}\n"
            f"then: {text.command('sync', record.name, '--continue')}",
        )
    hint = f"put every member back: {text.command('sync', record.name, '--abort')}"
    raise RefusedError(f"HEAD was moved during the rebase, and is no longer on {base}", hint)
