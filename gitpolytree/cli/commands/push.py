"""git poly push"""

import argparse

from gitpolytree.cli import flags
from gitpolytree.cli.console import Console
from gitpolytree.cli.render.columns import Cell, Style, Styled, visible
from gitpolytree.history import pushing
from gitpolytree.history.pushing import Push, PushAction
from gitpolytree.ops import push
from gitpolytree.ops.push import PushRequest, PushResult
from gitpolytree.sets.context import Context

_NOTHING_TO_SEND = {
    PushAction.UNTOUCHED: "no commits",
    PushAction.MERGED: "already merged",
    PushAction.CURRENT: "up to date",
}
_KINDS = {
    PushAction.NEW: " (new branch)",
    PushAction.UPDATE: "",
    PushAction.FORCE: " (rewritten, with a lease)",
}


def add_arguments(parser: argparse.ArgumentParser) -> None:
    flags.add_set(parser)
    flags.add_members(parser)
    parser.add_argument("--team", metavar="TEAM", help="push each of this team's sets")
    parser.add_argument(
        "--allow-dirty", action="store_true", help="push although there are uncommitted changes"
    )
    parser.add_argument(
        "--force-with-lease",
        action="store_true",
        help="replace the remote's commits, and list those that leave",
    )
    parser.add_argument(
        "--pr", action="store_true", help="open one linked pull request per changed repo"
    )
    parser.add_argument("--title", metavar="TEXT", help="the title of all the pull requests")
    parser.add_argument("--body", metavar="TEXT", help="the description of new pull requests")
    parser.add_argument("--draft", action="store_true", help="open them as drafts")


def run(args: argparse.Namespace, ctx: Context, console: Console) -> None:
    request = push.PushRequest(
        args.set,
        repos=args.repo,
        allow_dirty=args.allow_dirty,
        force_with_lease=args.force_with_lease,
        pr=args.pr,
        title=args.title,
        body=args.body,
        draft=args.draft,
        dry_run=args.dry_run,
    )
    if not args.team:
        result = push.run(ctx, request)
        console.report(push.as_json(result), _lines(console, request, result))
        failure = result.failure
    else:
        results = push.run_on_team(ctx, request, args.team)
        console.answer({"sets": [push.as_json(each)["sets"][0] for each in results.done.values()]})
        for name, result in results.done.items():
            console.report({}, [name, *_lines(console, request, result)])
        failure = results.failure()
    if failure:
        raise failure


def _lines(console: Console, request: PushRequest, result: PushResult) -> list[str]:
    rows: list[list[Cell]] = []
    leaving = []
    for each in result.pushes:
        will_open = request.dry_run and request.pr and not each.is_skipped
        then = "and open or link its pull request" if will_open else ""
        rows.append([Styled(each.name, Style.BOLD), _outcome(each, dry_run=request.dry_run), then])
        if each.leaving and (each.done or request.dry_run):
            verb = "would leave" if request.dry_run else "have left"
            listed = pushing.with_authors(each.leaving)
            leaving.append(visible(f"{each.name}: these commits {verb} the remote:{listed}"))

    # Addresses stand on lines of their own, so that they are never wrapped.
    return [*console.columns(rows, "  "), *leaving, *result.pull_urls.values()]


def _outcome(each: Push, *, dry_run: bool) -> Styled:
    if each.action in _NOTHING_TO_SEND:
        return Styled(_NOTHING_TO_SEND[each.action], Style.DIM)
    if not each.done and not dry_run:
        return Styled("not pushed", Style.RED)
    verb = "would push" if dry_run else "pushed"
    return Styled(f"{verb} {each.destination.branch}{_KINDS[each.action]}", Style.GREEN)
