"""git poly status"""

import argparse

from gitpolytree import files, text
from gitpolytree.cli import flags
from gitpolytree.cli.console import Console
from gitpolytree.cli.render.columns import Cell, Style, Styled
from gitpolytree.forges.base import Pull
from gitpolytree.git import refs
from gitpolytree.git.head import Operation
from gitpolytree.history.overview import MemberOverview
from gitpolytree.history.own_work import Progress
from gitpolytree.history.pushed_branch import Relation
from gitpolytree.ops import status
from gitpolytree.ops.status import StatusResult
from gitpolytree.sets.context import Context
from gitpolytree.sets.model import Health

_MOST_OVERLAPS = 3
_IN_PROGRESS = {Operation.REBASE: "rebasing", Operation.MERGE: "merging"}
_REWRITTEN = {
    Relation.REWRITTEN_BY_SYNC: "rebased, needs push",
    Relation.REWRITTEN_BY_HAND: "rewritten, needs push",
    Relation.COMMITS_DROPPED: "lacks commits that were pushed",
    Relation.REWRITTEN_AND_NEWER: "rewritten, and the remote has new commits",
}


def add_arguments(parser: argparse.ArgumentParser) -> None:
    flags.add_set(parser)
    parser.add_argument("--fetch", action="store_true", help="fetch the bases and branches first")
    parser.add_argument(
        "--pr", action="store_true", help="add each pull request's state and checks"
    )


def run(args: argparse.Namespace, ctx: Context, console: Console) -> None:
    result = status.run(
        ctx, status.StatusRequest(args.set, fetch=args.fetch, pull_requests=args.pr)
    )
    if args.json:
        console.answer(status.as_json(result))
    else:
        console.long_answer(ctx.config.cwd, {}, _lines(console, result))
    if result.failure:
        raise result.failure


def _lines(console: Console, result: StatusResult) -> list[str]:
    record = result.record
    title = record.name
    if record.branch != record.name:
        title += f" on {record.branch}"
    title += f", in {files.shorten(record.shown_folder)}" if record.shown_folder else ", discovered"

    rows = [_row(row, result.pulls.get(row.member.name)) for row in result.members]
    warnings: list[list[Cell]] = [
        [Styled(row.member.name, Style.BOLD), Styled(warning, Style.YELLOW)]
        for row in result.members
        for warning in _warnings(row)
    ]
    tables = [*console.columns(rows, "  "), *console.columns(warnings, "! ")]
    return [title, *tables, f"next: {result.next_step}"]


def _row(row: MemberOverview, pull: Pull | None) -> list[Cell]:
    name = Styled(row.member.name, Style.BOLD)
    if row.state.health is not Health.OK:
        return [name, Styled(row.state.health, Style.RED), "", "", ""]
    return [name, _worktree(row), _against_base(row), _against_remote(row), _pull_request(pull)]


def _worktree(row: MemberOverview) -> Styled:
    facts = []
    if operation := row.state.operation:
        facts.append(_IN_PROGRESS.get(operation, operation))
    if row.state.changes.dirty:
        facts.append(row.state.changes.summary())
    if facts:
        return Styled(", ".join(facts), Style.YELLOW)
    if row.member.reference:
        return Styled("read-only", Style.CYAN)
    return Styled("clean", Style.GREEN)


def _against_base(row: MemberOverview) -> Cell:
    work, base = row.work, refs.short(row.member.base)
    if work.progress is Progress.MERGED:
        return Styled("merged", Style.GREEN)
    if work.ahead and work.behind:
        return f"{work.ahead} ahead, {work.behind} behind {base}"
    if work.ahead:
        return f"{work.ahead} ahead of {base}"
    if work.behind:
        return f"{work.behind} behind {base}"
    return f"at {base}"


def _against_remote(row: MemberOverview) -> str:
    pushed = row.pushed
    if not pushed:
        return "not pushed" if row.is_open else ""
    if pushed.is_rewritten:
        return "" if row.work.progress is Progress.MERGED else _REWRITTEN[pushed.relation]
    counts = {"to push": pushed.ahead, "to pull": pushed.behind}
    return ", ".join(f"{number} {way}" for way, number in counts.items() if number) or "pushed"


def _pull_request(pull: Pull | None) -> str:
    if not pull:
        return ""
    checks = f", checks {pull.checks}" if pull.checks else ""
    return f"#{pull.number} {pull.state}{checks}"


def _warnings(row: MemberOverview) -> list[str]:
    state, base = row.state, refs.short(row.member.base)
    found = []
    if state.drifted:
        where = f"on {state.branch}" if state.branch else "detached"
        found.append(f"drifted: {where}, not {row.member.branch or 'detached'}")
    if state.changes.conflicted:
        found.append(f"conflicts in {text.listing(state.changes.conflicted)}")
    elif row.conflicts and not state.operation:
        found.append(f"will conflict with its base in {text.listing(row.conflicts)}")

    if row.work.base_is_gone:
        found.append(f"its base {base} is gone, and was not merged")
    elif row.has_purged_commits:
        dropped = text.count(len(row.work.dropped), "commit")
        found.append(f"builds on {dropped} that {base} has dropped or rewritten")
    if row.nested_repos:
        found.append(f"{text.listing(row.nested_repos)} is a nested repo, which git leaves out")
    if row.exposed:
        found.append(f"{text.listing(row.exposed)} may be secret, and is not ignored")

    for overlap in row.overlaps[:_MOST_OVERLAPS]:
        found.append(f"the set {overlap.set_name} also changes {text.listing(overlap.paths, 3)}")
    if len(row.overlaps) > _MOST_OVERLAPS:
        found.append(f"and so do {len(row.overlaps) - _MOST_OVERLAPS} more sets")
    if row.stale:
        found.append("its set-up is stale; the next link installs")
    return found
