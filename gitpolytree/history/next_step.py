"""The command that `status` advises. People and agents run it, so it must never cost work."""

from collections.abc import Sequence

from gitpolytree import text
from gitpolytree.forges import remotes
from gitpolytree.git import commits, push_guard, refs
from gitpolytree.git.head import Operation
from gitpolytree.history import own_work, planning, stopped_sync
from gitpolytree.history.overview import MemberOverview
from gitpolytree.history.own_work import Progress
from gitpolytree.history.pushed_branch import Relation
from gitpolytree.history.stopped_sync import Move
from gitpolytree.sets import member_state
from gitpolytree.sets.context import Context
from gitpolytree.sets.model import Health, Record

Rows = Sequence[MemberOverview]


def choose(ctx: Context, record: Record, rows: Rows) -> str:
    due_moves = [move for move in stopped_sync.load(record) if move.is_due]
    writable = [row for row in rows if not row.member.reference]
    return (
        _repair(record, rows)
        or _finish_operation(record, rows, due_moves)
        or _return_to_branch(rows)
        or _commit(record, writable)
        or _finish_sync(record, due_moves)
        or _take_in_remote_commits(record, writable)
        or _remove_if_merged(record, writable)
        or _catch_up_first(record, rows)
        or _push(ctx, record, writable)
        or _when_all_is_pushed(ctx, record, rows)
    )


def _repair(record: Record, rows: Rows) -> str | None:
    if any(row.state.health is Health.BROKEN or row.exposed for row in rows):
        return "git poly doctor --fix"
    if any(row.state.health is Health.MISSING for row in rows):
        return text.command("new", record.name, "--no-launch")
    return None


def _finish_operation(record: Record, rows: Rows, due_moves: Sequence[Move]) -> str | None:
    for row in rows:
        operation = row.state.operation
        if not operation:
            continue
        if any(m.name == row.member.name and m.has_stopped_in(operation) for m in due_moves):
            return text.command("sync", record.name, "--continue")
        ending = "reset" if operation is Operation.BISECT else "--continue"
        return text.git_command(row.member.path, operation, ending)
    return None


def _return_to_branch(rows: Rows) -> str | None:
    for row in rows:
        member, state, at = row.member, row.state, row.state.changes.head
        if member.is_default_branch(member.branch):
            return text.git_command(member.path, "switch", "-c", "NAME")
        if not state.drifted or not at:
            continue
        if not state.branch and commits.is_on_no_branch(member.git, at):
            return text.git_command(member.path, "branch", f"{member.branch}-{at[:7]}")
        if member.branch and not refs.branch_tip(member.git, member.branch):
            return text.git_command(member.path, "switch", "-c", member.branch)
        return member_state.switch_back(member)
    return None


def _commit(record: Record, writable: Rows) -> str | None:
    changes = [row.state.changes for row in writable]
    with_nested_repo = next((row for row in writable if row.nested_repos), None)
    if any(each.untracked for each in changes) and not with_nested_repo:
        return text.command("commit", "--set", record.name, "-A", "-m", "MESSAGE")
    if any(each.tracked for each in changes):
        return text.command("commit", "--set", record.name, "-a", "-m", "MESSAGE")
    if with_nested_repo:
        path, folder = with_nested_repo.member.path, with_nested_repo.nested_repos[0]
        return text.git_command(path, "submodule", "add", "URL", folder)
    return None


def _finish_sync(record: Record, due_moves: Sequence[Move]) -> str | None:
    if any(move.failed_proof and not move.is_pull for move in due_moves):
        return text.command("sync", record.name, "--merge")
    return text.command("sync", record.name, "--continue") if due_moves else None


def _take_in_remote_commits(record: Record, writable: Rows) -> str | None:
    for row in writable:
        member, pushed, work = row.member, row.pushed, row.work
        if not pushed or not work.pushed_tip:
            continue
        if pushed.relation is Relation.REWRITTEN_AND_NEWER and row.is_open:
            return planning.pick_command(member, pushed.incoming)
        if pushed.relation is Relation.REMOTE_IS_NEWER and work.progress is not Progress.MERGED:
            pull = text.command("pull", record.name, "-r", member.name)
            is_safe = planning.pull_keeps_everything(member, work.tip, work.pushed_tip)
            if is_safe and (pushed.leaving or row.is_open):
                return pull
            if not is_safe:
                return f"{pull} --dry-run"
    return None


def _remove_if_merged(record: Record, writable: Rows) -> str | None:
    progress = {row.work.progress for row in writable}
    if Progress.MERGED not in progress or Progress.OPEN in progress:
        return None
    return text.command("rm", record.name) if record.discovered else "git poly prune"


def _catch_up_first(record: Record, rows: Rows) -> str | None:
    for row in rows:
        if row.work.base_is_gone:
            return own_work.onto_command(record, row.member)
    if any(row.conflicts or (row.has_purged_commits and row.is_open) for row in rows):
        return text.command("sync", record.name)
    return None


def _push(ctx: Context, record: Record, writable: Rows) -> str | None:
    unpushed = [row for row in writable if row.is_unpushed]
    if any(push_guard.is_placeholder(row.member.branch) for row in unpushed):
        return text.command("rename", "--set", record.name, "NEW")

    for row in writable:
        force = text.command("push", record.name, "-r", row.member.name, "--force-with-lease")
        relation = row.pushed.relation if row.pushed and row.is_open else None
        if relation is Relation.REWRITTEN_BY_HAND:
            return force
        if relation is Relation.COMMITS_DROPPED:
            # Only the user knows whether they were meant to go. This lists them.
            return f"{force} --dry-run"

    if not unpushed:
        return None
    if _has_forge(ctx, unpushed):
        return text.command("push", record.name, "--pr")
    return text.command("push", record.name)


def _has_forge(ctx: Context, rows: Rows) -> bool:
    members = [row.member for row in rows]
    return all(
        config.get("forge") or remotes.project_of(config, member.remote)
        for member, config in zip(members, ctx.configs_of(members), strict=True)
    )


def _when_all_is_pushed(ctx: Context, record: Record, rows: Rows) -> str:
    unmerged = [row for row in rows if row.work.progress is not Progress.MERGED]
    if any(not row.work.is_up_to_date for row in unmerged):
        return text.command("sync", record.name)
    open_rows = [row for row in rows if row.is_open]
    if not open_rows:
        return text.command("link", record.name)
    return text.command("status", record.name, "--pr" if _has_forge(ctx, open_rows) else "--fetch")
