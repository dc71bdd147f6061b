"""The command that `status` and `list` advise.

People and agents run it as it stands, so it has to work, and must never cost work.
"""

from __future__ import annotations

from collections.abc import Mapping, Sequence

from gitpolytree import files, text
from gitpolytree.forges import base as forges
from gitpolytree.forges import remotes
from gitpolytree.git import commits, push_guard, refs
from gitpolytree.git.head import Operation
from gitpolytree.history import (
    at_a_conflict,
    choices,
    coming_back,
    parents,
    planning,
    pushed_branch,
    stopped_sync,
)
from gitpolytree.history.overview import MemberOverview
from gitpolytree.history.own_work_types import Progress
from gitpolytree.history.pushed_branch import Relation
from gitpolytree.history.stopped_sync import Move
from gitpolytree.sets import inner_repos, member_state
from gitpolytree.sets.context import Context
from gitpolytree.sets.member_state import MemberState
from gitpolytree.sets.model import Health, Record
from gitpolytree.sets.running_agents import AgentState, AgentStatus


def choose(
    ctx: Context,
    record: Record,
    rows: Sequence[MemberOverview],
    agents: Sequence[AgentStatus],
    pulls: Mapping[str, forges.Pull | None] | None,
) -> str:
    """`pulls` is None if the forge was not asked."""
    advisor = _Advisor(ctx, record, rows)
    return (
        advisor.repair()
        or advisor.go_to_agent(agents)
        or advisor.finish_operation()
        or advisor.return_to_branch()
        or advisor.commit()
        or advisor.finish_sync()
        or advisor.fix_history()
        or advisor.take_in_remote_commits()
        or advisor.remove_if_merged()
        or advisor.catch_up_first()
        or advisor.push()
        or advisor.when_all_is_pushed(pulls)
    )


class _Advisor:
    """Each step gives its command if it is due, and otherwise None."""

    def __init__(self, ctx: Context, record: Record, rows: Sequence[MemberOverview]) -> None:
        self.ctx = ctx
        self.record = record
        self.rows = rows
        self.writable = [row for row in rows if not row.member.reference]
        self.due_moves = [move for move in stopped_sync.load(record) if move.is_unfinished]
        folders = (record.paths.folder, *(member.path for member in record.members))
        self.is_standing_in_it = any(files.is_within(ctx.cwd, folder) for folder in folders)

    def on_set(self, verb: str, *words: str) -> str:
        name = [] if self.is_standing_in_it else [self.record.name]
        return text.command(verb, *name, *words)

    def with_set_option(self, verb: str, *words: str) -> str:
        option = [] if self.is_standing_in_it else ["--set", self.record.name]
        return text.command(verb, *option, *words)

    def repair(self) -> str | None:
        needs_doctor = (Health.BROKEN, Health.INCOMPLETE)
        if any(row.state.health in needs_doctor or row.exposed for row in self.rows):
            return "git poly doctor --fix"
        if any(row.state.health is Health.MISSING for row in self.rows):
            return text.command("new", self.record.name, "--no-launch")
        return None

    def go_to_agent(self, agents: Sequence[AgentStatus]) -> str | None:
        """Nothing is to be changed under an agent at work, unless it is the one who asks."""
        if self.ctx.is_called_by_agent_of(self.record):
            return None
        if any(agent.state is AgentState.WAITING for agent in agents):
            return self.on_set("link")
        if any(agent.state is not AgentState.DONE for agent in agents):
            return self.on_set("diff", "--stat")
        return None

    def finish_operation(self) -> str | None:
        for row in self.rows:
            if row.state.sandbox_operation:
                return self.on_set("link")
            for move in self.due_moves:
                if move.name == row.member.name and (step := self._go_on(row.state, move)):
                    return step
            operation = row.state.operation
            if not operation and row.state.changes.conflicted:
                # Git has nothing to continue, and no other command works until they are resolved.
                return text.git_command(row.member.path, "diff", "--diff-filter=U")
            if not operation:
                continue
            ending = "reset" if operation is Operation.BISECT else "--continue"
            return text.git_command(row.member.path, operation, ending)
        return None

    def _go_on(self, state: MemberState, move: Move) -> str | None:
        if at_a_conflict.has_left_the_base(state, move):
            return at_a_conflict.undo_amend_command(state, move) or self.on_set("sync", "--abort")
        if move.has_stopped_in(state.operation) or at_a_conflict.was_quit(state, move):
            return self.on_set("sync", "--continue")
        return None

    def return_to_branch(self) -> str | None:
        for row in self.rows:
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

    def commit(self) -> str | None:
        for row in self.writable:
            if step := inner_repos.step_before_commit(row.member, row.state.changes):
                return step
        changes = [row.state.changes for row in self.writable]
        with_nested_repo = next((row for row in self.writable if row.nested_repos), None)
        if any(each.untracked for each in changes) and not with_nested_repo:
            return self.with_set_option("commit", "-A", "-m", "MESSAGE")
        if any(each.tracked for each in changes):
            return self.with_set_option("commit", "-a", "-m", "MESSAGE")
        if with_nested_repo:
            path, folder = with_nested_repo.member.path, with_nested_repo.nested_repos[0]
            return text.git_command(path, "submodule", "add", "URL", folder)
        return None

    def finish_sync(self) -> str | None:
        if any(move.failed_proof and not move.is_pull for move in self.due_moves):
            return self.on_set("sync", "--merge")
        return self.on_set("sync", "--continue") if self.due_moves else None

    def fix_history(self) -> str | None:
        for row in self.writable:
            if row.work.merged_form:
                return choices.stage_difference(row.member, row.work.merged_form)
            if row.work.stray and row.is_open:
                return choices.take_out_stray(row.member, row.work)
        return None

    def take_in_remote_commits(self) -> str | None:
        for row in self.writable:
            member, pushed, work = row.member, row.pushed, row.work
            if not pushed or not work.pushed_tip:
                continue
            if work.progress is Progress.MERGED and not pushed_branch.goes_on(member, work, pushed):
                continue
            if pushed.relation is Relation.REWRITTEN_AND_NEWER and row.is_open:
                return planning.pick_command(member, pushed.incoming)
            both_rewrote = pushed.relation is Relation.REWRITTEN_ON_BOTH_SIDES
            if both_rewrote and not pushed.withdrawn.copies_add_nothing:
                return choices.compare_rewrites(member)
            if pushed.relation is not Relation.REMOTE_IS_NEWER and not both_rewrote:
                continue
            pull = self.on_set("pull", "-r", member.name)
            if not planning.pull_keeps_everything(member, work.tip, work.pushed_tip, pushed):
                return f"{pull} --dry-run"
            if both_rewrote:
                return self.on_set("sync")
            if pushed.leaving or row.is_open:
                return pull
        return None

    def remove_if_merged(self) -> str | None:
        progress = {row.work.progress for row in self.writable}
        if Progress.MERGED not in progress or Progress.OPEN in progress:
            return None
        return self.on_set("rm") if self.record.discovered else "git poly prune"

    def catch_up_first(self) -> str | None:
        for row in self.rows:
            if row.work.base_is_gone:
                return self.on_set("sync", "-r", row.member.name, "--onto", "BASE")
        for row in self.writable:
            if not self.record.parent or row.work.is_up_to_date:
                continue
            if below := parents.outdated(self.ctx, self.record, row.member):
                return below.command
        if any(row.conflicts or (row.has_purged_commits and row.is_open) for row in self.rows):
            return self.on_set("sync")
        for row in self.writable:
            if not self.record.parent or not row.is_unpushed:
                continue
            if below := parents.with_dropped_commits(self.ctx, self.record, row.member, row.work):
                return below.command
        return None

    def push(self) -> str | None:
        unpushed = [row for row in self.writable if row.is_unpushed]
        if any(push_guard.is_placeholder(row.member.branch) for row in unpushed):
            return self.with_set_option("rename", "NEW")

        for row in self.writable:
            force = self.on_set("push", "-r", row.member.name, "--force-with-lease")
            relation = row.pushed.relation if row.pushed and row.is_open else None
            if relation is Relation.REWRITTEN_BY_HAND:
                return force
            if relation is Relation.LACKS_PUSHED_COMMITS:
                # Only the user knows whether they were meant to go. This lists them.
                return f"{force} --dry-run"

        if not unpushed:
            return None
        if any(not self.ctx.config_of(row.member).remotes for row in unpushed):
            return self._merge(unpushed, "--direct")
        return self.on_set("push", "--pr") if self._has_forge(unpushed) else self.on_set("push")

    def _has_forge(self, rows: Sequence[MemberOverview]) -> bool:
        members = [row.member for row in rows]
        return all(remotes.has_forge(self.ctx.config_of(each), each.remote) for each in members)

    def when_all_is_pushed(self, pulls: Mapping[str, forges.Pull | None] | None) -> str:
        unmerged = [row for row in self.rows if row.work.progress is not Progress.MERGED]
        if any(not row.work.is_up_to_date for row in unmerged):
            return self.on_set("sync")
        open_rows = [row for row in self.rows if row.is_open]
        if not open_rows:
            return self.on_set("link")
        if pulls is None and self._has_forge(open_rows):
            return "git poly list --pr"
        if pulls is None:
            return self._merge(open_rows, "--direct")

        found = [pulls.get(row.member.name) for row in open_rows]
        if any(pull is None for pull in found):
            return self.on_set("push", "--pr")
        if not all(pull and pull.is_open for pull in found):
            return "git poly prune"
        if any(pull and pull.checks == "failing" for pull in found):
            return self.on_set("link")
        return self._merge(open_rows)

    def _merge(self, rows: Sequence[MemberOverview], *flags: str) -> str:
        """A stack lands from the bottom."""
        for row in rows:
            if parent := parents.lowest_unmerged(self.ctx, self.record, row.member):
                return text.command("merge", parent.name, *flags, "--dry-run")
        if any(coming_back.in_the_history(self.record, row.member, row.work) for row in rows):
            return self.on_set("merge", *flags, "--squash", "--dry-run")
        return self.on_set("merge", *flags, "--dry-run")
