"""git poly status"""

import argparse

from gitpolytree import files, text
from gitpolytree.cli import flags
from gitpolytree.cli.console import Console
from gitpolytree.cli.render import sets
from gitpolytree.cli.render.columns import Cell, Style, Styled, visible
from gitpolytree.config.keys import Sandbox
from gitpolytree.git import refs
from gitpolytree.git.head import Operation
from gitpolytree.history.overview import MemberOverview
from gitpolytree.history.own_work_types import Progress
from gitpolytree.history.pushed_branch import Relation
from gitpolytree.history.set_overview import SetOverview
from gitpolytree.ops import list as list_sets
from gitpolytree.ops import status
from gitpolytree.ops.status import MemberStatus, SetStatus
from gitpolytree.sets import lookup, sandbox_state, wires
from gitpolytree.sets.context import Context
from gitpolytree.sets.model import Health

_MOST_OVERLAPS = 3
_IN_PROGRESS = {Operation.REBASE: "rebasing", Operation.MERGE: "merging"}
_REWRITTEN = {
    Relation.REWRITTEN_BY_SYNC: "rebased, needs push",
    Relation.REWRITTEN_BY_HAND: "rewritten, needs push",
    Relation.LACKS_PUSHED_COMMITS: "lacks commits that were pushed",
    Relation.REWRITTEN_AND_NEWER: "rewritten, and the remote has new commits",
    Relation.REWRITTEN_ON_BOTH_SIDES: "rewritten here and on the remote",
}


def add_arguments(parser: argparse.ArgumentParser) -> None:
    flags.add_set(parser)
    parser.add_argument("--team", metavar="TEAM", help="show each of this team's sets")
    parser.add_argument("--fetch", action="store_true", help="fetch the bases and branches first")
    parser.add_argument(
        "--pr", action="store_true", help="add each pull request's state and checks"
    )


def run(args: argparse.Namespace, ctx: Context, console: Console) -> None:
    if not (args.set or args.team or lookup.current(ctx)):
        everything = list_sets.ListRequest(fetch=args.fetch, pull_requests=args.pr)
        sets.show(ctx, console, list_sets.run(ctx, everything))
        return

    request = status.StatusRequest(args.set, args.team, fetch=args.fetch, pull_requests=args.pr)
    result = status.run(ctx, request)
    if args.json:
        console.answer(status.as_json(result))
    else:
        blocks = ["\n".join(_lines(console, each)) for each in result.sets]
        console.long_answer(ctx.config.cwd, {}, "\n\n".join(blocks).split("\n"))
    if result.failure:
        raise result.failure


def _lines(console: Console, result: SetStatus) -> list[str]:
    overview = result.overview
    rows = [_row(overview, each.overview) for each in result.members]
    facts = [f"  {visible(fact)}" for fact in _facts(result)]
    warnings: list[list[Cell]] = [
        [Styled(each.overview.member.name, Style.BOLD), Styled(warning, Style.YELLOW)]
        for each in result.members
        for warning in (*_history_warnings(each), *_file_warnings(overview, each))
    ]
    tables = [*console.columns(rows, "  "), *facts, *console.columns(warnings, "! ")]
    return [_title(overview), *tables, f"next: {overview.next_step}"]


def _title(overview: SetOverview) -> str:
    record = overview.record
    title = record.name
    if record.branch != record.name:
        title += f" on {record.branch}"
    title += f", in {files.shorten(record.shown_folder)}" if record.shown_folder else ", discovered"
    if record.parent:
        title += f", stacked on {record.parent}"
    if sandbox_state.kind(record) is not Sandbox.NONE:
        title += ", sandboxed"
    return title


def _facts(result: SetStatus) -> list[str]:
    facts = [sets.agent_words(agent) for agent in result.overview.agents]
    for each in result.members:
        name = each.overview.member.name
        uses = each.overview.wires.uses
        if uses and not each.overview.wires.doubt:
            facts.append(f"{name} uses {text.listing((f'../{other}' for other in uses), 20)}")
        if each.server:
            answer = "answers" if each.server.serving else "does not answer"
            facts.append(f"{name} {answer} at {each.server.url}")
    return facts


def _row(overview: SetOverview, row: MemberOverview) -> list[Cell]:
    name = Styled(row.member.name, Style.BOLD)
    if row.state.health is not Health.OK:
        return [name, Styled(row.state.health, Style.RED), "", "", ""]
    pull = sets.pull_words((overview.pulls or {}).get(row.member.name))
    return [name, _worktree(row), _against_base(row), _against_remote(row), pull]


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


def _history_warnings(member: MemberStatus) -> list[str]:
    row = member.overview
    state, base = row.state, refs.short(row.member.base)
    found = []
    if state.drifted:
        where = f"on {state.branch}" if state.branch else "detached"
        found.append(f"drifted: {where}, not {row.member.branch or 'detached'}")
    if state.sandbox_operation:
        found.append(f"a {state.sandbox_operation} is in progress in the sandbox")
    if member.side_branches:
        branches = text.listing(member.side_branches)
        found.append(f"commits from the sandbox are on {branches}, and not on the set's branch")

    if state.changes.conflicted:
        found.append(f"conflicts in {text.listing(state.changes.conflicted)}")
    elif row.conflicts and not state.operation:
        found.append(f"will conflict with its base in {text.listing(row.conflicts)}")
    if row.work.base_is_gone:
        found.append(f"its base {base} is gone, and was not merged")
    elif row.has_purged_commits:
        dropped = text.count(len(row.work.dropped), "commit")
        found.append(f"builds on {dropped} that {base} has dropped or rewritten")
    if row.work.merged_form:
        found.append(f"it was amended after {base} took it, so the difference is not merged")
    return found


def _file_warnings(overview: SetOverview, member: MemberStatus) -> list[str]:
    row = member.overview
    sentences = [*row.wires.problems, *member.outdated_builds, *member.old_pins]
    found = [each.removeprefix(f"{row.member.name}: ") for each in sentences]
    if row.nested_repos:
        what = "is a nested repo" if len(row.nested_repos) == 1 else "are nested repos"
        found.append(f"{text.listing(row.nested_repos)} {what}, which git leaves out")
    if row.exposed:
        verb = "is" if len(row.exposed) == 1 else "are"
        found.append(f"{text.listing(row.exposed)} may be secret, and {verb} not ignored")
    if member.secrets:
        verb = "is" if len(member.secrets) == 1 else "are"
        secrets = text.listing(member.secrets)
        found.append(
            f"{secrets} may be secret, and {verb} staged or committed; see: git poly doctor"
        )

    for overlap in member.overlaps[:_MOST_OVERLAPS]:
        found.append(f"the set {overlap.set_name} also changes {text.listing(overlap.paths, 3)}")
    if more := len(member.overlaps[_MOST_OVERLAPS:]):
        found.append(f"and so {'does' if more == 1 else 'do'} {text.count(more, 'more set')}")
    if row.stale and not row.wires.doubt:  # that warning names the same command
        catch_up = wires.catch_up_command(overview.record)
        found.append(f"not installed, or out of date; set it up: {catch_up}")
    return found
